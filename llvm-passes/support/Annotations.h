// The annotations through which classification instructs the later passes.
// docs/internals.md defines them. The optimiser drops metadata, so they are
// meaningful only until it next runs.

#ifndef STOCKADE_SUPPORT_ANNOTATIONS_H
#define STOCKADE_SUPPORT_ANNOTATIONS_H

#include "abi/Abi.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class AllocaInst;
class CallBase;
class Function;
class GlobalVariable;
class Instruction;
} // namespace llvm

namespace stockade {

using MemoryClass = abi::Class;

/// Function attributes.
inline constexpr llvm::StringLiteral AllocatorAttr = "stockade-allocator";
inline constexpr llvm::StringLiteral InAllocatorAttr = "stockade-in-allocator";
inline constexpr llvm::StringLiteral CallbackAttr = "stockade-callback";

/// \p Object is an alloca or an allocating call.
void setClass(llvm::Instruction &Object, MemoryClass Class);
void setClass(llvm::GlobalVariable &Object, MemoryClass Class);
MemoryClass classOf(const llvm::Instruction &Object);
MemoryClass classOf(const llvm::GlobalVariable &Object);

/// The arena in which \p Call allocates. For an unsafe call of Rust's allocator
/// it is the first of a pair, and the alignment chooses between the two. A held
/// call without one uses the held heap.
void setArena(llvm::Instruction &Call, abi::Arena In);
abi::Arena arenaOf(const llvm::Instruction &Call);

/// Says that \p Slot holds no pointers. Unlike the others, this annotation is a
/// hint that may go through the optimiser.
void setPlainData(llvm::AllocaInst &Slot);
bool isPlainData(const llvm::AllocaInst &Slot);

/// What is known against a pointer. Each may write less than the one before.
/// An entitled pointer is a suspect one that may also write the arena
/// `protected`.
enum class Trust : std::uint8_t { Trusted, Entitled, Suspect, Untrusted };
inline bool admitsHeld(Trust Pointer) {
  return Pointer == Trust::Entitled || Pointer == Trust::Suspect;
}

/// Says that \p I may write or free through a pointer that is not trusted:
/// through the arguments \p Args of a libc call, or through any operand if
/// \p Args is empty. Repeated calls add up.
void setChecked(llvm::Instruction &I, llvm::ArrayRef<unsigned> Args = {},
                Trust Pointer = Trust::Untrusted);
void clearChecked(llvm::Instruction &I);
/// That of the least trusted pointer through which \p I writes.
Trust trustOf(const llvm::Instruction &I);
Trust trustOf(const llvm::CallBase &Call, unsigned Arg);
inline bool isChecked(const llvm::Instruction &I) {
  return trustOf(I) != Trust::Trusted;
}

/// Says that the target of \p Call must have one of the \p Tags of Tags.h. The
/// first is the usual one.
void setAcceptedTags(llvm::CallBase &Call, llvm::ArrayRef<uint32_t> Tags);
/// Removes the annotation. Empty if the call has none.
llvm::SmallVector<uint32_t> takeAcceptedTags(llvm::CallBase &Call);

/// Says that a correct run aims the checked write \p I only at objects that lie
/// in the unsafe region, and so not at a static or a mapping.
void setAimedAtRegion(llvm::Instruction &I);
bool isAimedAtRegion(const llvm::Instruction &I);

/// Says that the container of the `spans` mark \p I has a trusted pointer. Its
/// capacity came the same way, so no bug can have changed that either.
void setVouchedFor(llvm::Instruction &I);
bool isVouchedFor(const llvm::Instruction &I);

void setGated(llvm::CallBase &Call);
void clearGated(llvm::CallBase &Call);
bool isGated(const llvm::CallBase &Call);

void setCallback(llvm::Function &F);
bool isCallback(const llvm::Function &F);

} // namespace stockade

#endif
