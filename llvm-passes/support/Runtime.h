// Declares the runtime's symbols, which docs/internals.md lists. Each name is
// one of abi::symbol, or is made from a prefix there.

#ifndef STOCKADE_SUPPORT_RUNTIME_H
#define STOCKADE_SUPPORT_RUNTIME_H

#include "abi/Abi.h"
#include "support/Annotations.h"

#include "llvm/IR/IRBuilder.h"

#include <optional>

namespace stockade {

/// Marks \p M as one C or C++ file rather than a whole executable: its policy
/// is unknown, and it may end up in a shared library.
void setSeparatelyCompiled(llvm::Module &M);
bool isSeparatelyCompiled(const llvm::Module &M);

llvm::Function *runtimeFunction(llvm::Module &M, const llvm::Twine &Name,
                                llvm::FunctionType *Type);

/// Calls a runtime function that cannot unwind.
llvm::CallInst *
callRuntime(llvm::IRBuilderBase &B, const llvm::Twine &Name, llvm::Type *Result,
            llvm::ArrayRef<llvm::Value *> Args,
            llvm::CallingConv::ID Convention = llvm::CallingConv::C);

/// \p Name without the prefix that all have, as a name for its value in the IR.
llvm::StringRef shortName(llvm::StringRef Name);

/// The address of the calling thread's copy of a pointer-sized variable.
llvm::Value *runtimeThreadLocal(llvm::IRBuilderBase &B, llvm::StringRef Name);

/// Loads a word that is fixed before the program starts. Saying so lets the
/// back end fold or repeat the load instead of spilling it.
llvm::Value *loadSetting(llvm::IRBuilderBase &B, llvm::StringRef Name);

/// Calls a runtime function that at most reports its arguments, so that the
/// optimiser need not fear for any memory.
llvm::CallInst *
callToReport(llvm::IRBuilderBase &B, llvm::StringRef Name,
             llvm::ArrayRef<llvm::Value *> Args,
             llvm::CallingConv::ID Convention = llvm::CallingConv::C);

/// Reports a violation by a function of the runtime, unless \p Holds.
void refuseUnless(llvm::IRBuilderBase &B, llvm::Value *Holds,
                  llvm::StringRef Name, llvm::ArrayRef<llvm::Value *> Args);

/// Defines a symbol whose mere presence tells the runtime something.
void defineFlag(llvm::Module &M, llvm::StringRef Name);

/// Whether the program needs the runtime with domains and vaults.
bool usesDomains(const llvm::Module &M);

/// Whether two addresses, pointers or i64, have the same arena if they have
/// any.
llvm::Value *inSameSlot(llvm::IRBuilderBase &B, llvm::Value *Left,
                        llvm::Value *Right);

/// The function of the runtime that checks a free through \p Pointer.
llvm::StringRef freeChecker(Trust Pointer);

/// Emits tests against the bounds of the unsafe region. For a suspect pointer
/// they take in the held space, which follows the region, and for an entitled
/// one the arena `protected` after that.
class Region {
public:
  explicit Region(const llvm::Module &M, Trust Pointer = Trust::Untrusted);

  /// Whether the byte at \p Address, a pointer or an i64, is inside.
  llvm::Value *contains(llvm::IRBuilderBase &B, llvm::Value *Address) const;
  /// True only if all \p Length bytes are inside.
  llvm::Value *contains(llvm::IRBuilderBase &B, llvm::Value *Address,
                        llvm::Value *Length) const;
  /// Whether \p Address is inside, and so are the \p Bytes after it.
  llvm::Value *hasRoom(llvm::IRBuilderBase &B, llvm::Value *Address,
                       uint64_t Bytes) const;
  /// The distance from the region's base that the low bits of \p Address give.
  llvm::Value *maskedOffset(llvm::IRBuilderBase &B, llvm::Value *Address) const;
  /// \p Address if it is inside, and otherwise some address that is.
  llvm::Value *mask(llvm::IRBuilderBase &B, llvm::Value *Address) const;

private:
  llvm::Value *size(llvm::IRBuilderBase &B) const;

  llvm::StringRef SizeSymbol;
  std::optional<uint64_t> KnownSize;
};

} // namespace stockade

#endif
