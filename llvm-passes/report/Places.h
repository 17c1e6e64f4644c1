// The table of source positions to which the facts refer by number.

#ifndef STOCKADE_REPORT_PLACES_H
#define STOCKADE_REPORT_PLACES_H

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace stockade {

class Places {
public:
  /// The frames of \p Chain that lie outside the sysroot, the innermost first,
  /// or else the innermost frame alone. Entries may be null.
  llvm::json::Array trace(llvm::ArrayRef<const llvm::DILocation *> Chain);
  size_t number(const llvm::DIScope &Scope, const llvm::DIFile &File,
                unsigned Line, unsigned Column);
  llvm::json::Array take() { return std::move(Table); }

private:
  std::map<std::tuple<std::string, unsigned, unsigned>, size_t> Numbers;
  llvm::json::Array Table;
};

} // namespace stockade

#endif
