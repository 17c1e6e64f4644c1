// The source locations that violation reports name.

#ifndef STOCKADE_CONFINE_SITES_H
#define STOCKADE_CONFINE_SITES_H

#include "abi/Abi.h"
#include "support/Annotations.h"
#include "support/Writes.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/StringMap.h"

namespace llvm {
class Constant;
class Module;
} // namespace llvm

namespace stockade {

/// Creates the constants `{ file, line, column, access }`, each only once.
class SiteTable {
public:
  explicit SiteTable(llvm::Module &M) : M(M) {}

  /// The innermost frame of \p I that is outside the sysroot, or else its
  /// innermost frame. Code without line tables is named by its function.
  llvm::Constant *siteOf(const llvm::Instruction &I, abi::Access Kind,
                         Trust Pointer = Trust::Untrusted);
  /// What a site holds.
  llvm::Constant *contents(llvm::StringRef File, unsigned Line, unsigned Column,
                           abi::Access Kind, Trust Pointer);
  /// A private constant with these contents.
  llvm::Constant *intern(llvm::Constant *Contents, llvm::StringRef Name);

private:
  llvm::Module &M;
  llvm::DenseMap<llvm::Constant *, llvm::Constant *> Globals;
};

} // namespace stockade

#endif
