// The calls that carry our decisions through the optimiser, which would
// drop metadata. Lowering replaces them.

#ifndef STOCKADE_SUPPORT_MARKERS_H
#define STOCKADE_SUPPORT_MARKERS_H

#include "abi/Abi.h"
#include "support/Annotations.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"

namespace stockade {

/// `stockade.check(address, length, site)` returns only if untrusted code may
/// write the range. As it might not return, no write can move above it.
/// `stockade.check_suspect` is the same, and also admits held memory.
/// `stockade.check_entitled` admits the arena `protected` as well.
class CheckCall : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = abi::marker::Check;
  static constexpr llvm::StringLiteral SuspectName = abi::marker::CheckSuspect;
  static constexpr llvm::StringLiteral EntitledName =
      abi::marker::CheckEntitled;

  /// The site says which of the three it is. If the site is not a constant, the
  /// narrowest test is made, and the runtime reads the site when that fails.
  static CheckCall *create(llvm::IRBuilderBase &B, llvm::Value *Address,
                           llvm::Value *Length, llvm::Value *Site);
  static bool classof(const llvm::Value *V);

  llvm::Value *address() const { return getArgOperand(0); }
  llvm::Value *length() const { return getArgOperand(1); }
  llvm::Value *site() const { return getArgOperand(2); }
  Trust trust() const;
};

/// `stockade.check_call(target, tags, has C ABI, site)` returns only if a call
/// that accepts the list of tags may go to the target.
class TargetCheck : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = abi::marker::CheckCall;

  static void create(llvm::IRBuilderBase &B, llvm::Value *Target,
                     llvm::Value *Tags, bool HasCAbi, llvm::Value *Site);
  static bool classof(const llvm::Value *V);

  llvm::Value *target() const { return getArgOperand(0); }
  llvm::Value *tags() const { return getArgOperand(1); }
  llvm::Value *hasCAbi() const { return getArgOperand(2); }
  llvm::Value *site() const { return getArgOperand(3); }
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

/// `stockade.keep_in_arena(pointer)` returns the pointer, unless the arithmetic
/// that made it has led to another arena. It then returns one that faults.
class KeepCall : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = "stockade.keep_in_arena";

  static KeepCall *create(llvm::IRBuilderBase &B, llvm::Value *Pointer);
  static bool classof(const llvm::Value *V);

  llvm::Value *pointer() const { return getArgOperand(0); }
};

/// `stockade.stays_in_arena(base, address)` is true only if the two are in one
/// slot, or too close to have a gap between them.
class StaysCall : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = "stockade.stays_in_arena";

  static StaysCall *create(llvm::IRBuilderBase &B, llvm::Value *Base,
                           llvm::Value *Address);
  static bool classof(const llvm::Value *V);

  llvm::Value *base() const { return getArgOperand(0); }
  llvm::Value *address() const { return getArgOperand(1); }
};

/// `stockade.fits_block(address, length)` says whether the range ends in the
/// heap block in which it starts. It is true of a range that starts in none.
class FitsCall : public llvm::CallInst {
public:
  static constexpr llvm::StringLiteral Name = abi::marker::FitsBlock;

  /// Whether a range of this length is too short to need the test.
  static bool isUntested(const llvm::Value &Length);
  static FitsCall *create(llvm::IRBuilderBase &B, llvm::Value *Address,
                          llvm::Value *Length);
  static bool classof(const llvm::Value *V);

  llvm::Value *address() const { return getArgOperand(0); }
  llvm::Value *length() const { return getArgOperand(1); }

  /// Makes the length 0 if \p Holds, so that the test passes. That adds no
  /// branch while the program is being optimised.
  void waiveIf(llvm::Value *Holds);
  /// Undoes that. Returns the condition, or null if there is none to be seen.
  llvm::Value *takeWaiver();
};

/// The mirrors of a stack. A slot with two tags goes to the earlier one.
enum class Mirror : std::uint8_t { Unsafe, Data, Held };

/// `stockade.unsafe_slot(alloca)` and its kin say in which mirror the slot
/// belongs. Each captures the pointer, so the slot is neither split nor merged.
class SlotTag : public llvm::CallInst {
public:
  /// For each mirror.
  static constexpr std::array<llvm::StringLiteral, 3> Names{
      "stockade.unsafe_slot", "stockade.data_slot", "stockade.held_slot"};

  static SlotTag *create(llvm::AllocaInst &Slot, Mirror In);
  static bool classof(const llvm::Value *V);

  llvm::Value *slot() const { return getArgOperand(0); }
  Mirror mirror() const;
};

/// Whether \p Object is a local that has no tag, and so stays on the safe
/// stack.
bool isSafeLocal(const llvm::Value &Object);

inline constexpr std::array MarkerNames{
    CheckCall::Name,         CheckCall::SuspectName, TargetCheck::Name,
    RedirectCall::Name,      KeepCall::Name,         SlotTag::Names[0],
    SlotTag::Names[1],       SlotTag::Names[2],      FitsCall::Name,
    CheckCall::EntitledName, StaysCall::Name};

/// A quick way to pass over a module that has not been confined.
bool mayHaveMarkers(const llvm::Module &M);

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
/// The same for those that it has made held.
inline constexpr llvm::StringLiteral HeldGlobalAttr = "stockade-held";

/// On a system call whose author promises that it writes no memory.
inline constexpr llvm::StringLiteral ReadOnlyAttr = "stockade-read-only";

/// On a declaration: the name by which users know its library.
inline constexpr llvm::StringLiteral LibraryAttr = "stockade-library";

} // namespace stockade

#endif
