// Declares the runtime's symbols, which docs/internals.md lists. Each name is
// one of abi::symbol, or is made from a prefix there.

#ifndef STOCKADE_SUPPORT_RUNTIME_H
#define STOCKADE_SUPPORT_RUNTIME_H

#include "abi/Abi.h"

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

/// Emits tests against the bounds of the unsafe region.
class Region {
public:
  explicit Region(const llvm::Module &M);

  /// Whether the byte at \p Address, a pointer or an i64, is inside.
  llvm::Value *contains(llvm::IRBuilderBase &B, llvm::Value *Address) const;
  /// True only if all \p Length bytes are inside.
  llvm::Value *contains(llvm::IRBuilderBase &B, llvm::Value *Address,
                        llvm::Value *Length) const;
  /// The distance from the region's base that the low bits of \p Address give.
  llvm::Value *maskedOffset(llvm::IRBuilderBase &B, llvm::Value *Address) const;
  /// \p Address if it is inside, and otherwise some address that is.
  llvm::Value *mask(llvm::IRBuilderBase &B, llvm::Value *Address) const;

private:
  llvm::Value *size(llvm::IRBuilderBase &B) const;

  std::optional<uint64_t> KnownSize;
};

} // namespace stockade

#endif
