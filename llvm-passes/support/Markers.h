// The calls that carry our decisions through the optimiser, which would
// drop metadata. Lowering replaces them.

#ifndef STOCKADE_SUPPORT_MARKERS_H
#define STOCKADE_SUPPORT_MARKERS_H

#include "abi/Abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace stockade {

/// `stockade.check(address, length, site)` returns only if untrusted code may
/// write the range. As it might not return, no write can move above it.
class CheckCall : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = abi::marker::Check;

  static CheckCall *create(llvm::IRBuilderBase &B, llvm::Value *Address,
                           llvm::Value *Length, llvm::Value *Site);
  static bool classof(const llvm::Value *V);

  llvm::Value *address() const { return getArgOperand(0); }
  llvm::Value *length() const { return getArgOperand(1); }
  llvm::Value *site() const { return getArgOperand(2); }
};

/// `stockade.redirect(address, length)` takes the place of a check under the
/// branch-free forms. It returns the address if the range is in the region, and
/// otherwise the start of some range that is in the region or its guards.
class RedirectCall : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = abi::marker::Redirect;

  static RedirectCall *create(llvm::IRBuilderBase &B, llvm::Value *Address,
                              uint64_t Length);
  static bool classof(const llvm::Value *V);

  llvm::Value *address() const { return getArgOperand(0); }
  llvm::Value *length() const { return getArgOperand(1); }
};

/// `stockade.unsafe_slot(alloca)` says that the slot belongs on the unsafe
/// stack. It captures the pointer, so the slot is neither split nor merged.
class SlotTag : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = "stockade.unsafe_slot";

  static SlotTag *create(llvm::AllocaInst &Slot);
  static bool classof(const llvm::Value *V);

  llvm::Value *slot() const { return getArgOperand(0); }
};

/// The instructions of \p F that are a \p T, safe to erase while iterating.
template <typename T> llvm::SmallVector<T *> collect(llvm::Function &F) {
  llvm::SmallVector<T *> Found;
  for (llvm::Instruction &I : llvm::instructions(F))
    if (auto *Wanted = llvm::dyn_cast<T>(&I))
      Found.push_back(Wanted);
  return Found;
}

/// An attribute of the global variables that relocation has made unsafe.
inline constexpr llvm::StringLiteral UnsafeGlobalAttr = "stockade-unsafe";

/// On a system call whose author promises that it writes no memory.
inline constexpr llvm::StringLiteral ReadOnlyAttr = "stockade-read-only";

/// On a declaration: the name by which users know its library.
inline constexpr llvm::StringLiteral LibraryAttr = "stockade-library";

} // namespace stockade

#endif
