// Small pieces of IR construction that several passes need.

#ifndef STOCKADE_SUPPORT_EMIT_H
#define STOCKADE_SUPPORT_EMIT_H

#include "llvm/IR/IRBuilder.h"

namespace stockade {

/// The product of two i64s, or the largest i64 if it would wrap.
llvm::Value *saturatingProduct(llvm::IRBuilderBase &B, llvm::Value *Left,
                               llvm::Value *Right);

/// Emits nothing if \p Bytes is zero.
llvm::Value *offsetBy(llvm::IRBuilderBase &B, llvm::Value *Pointer,
                      int64_t Bytes);

/// A copy of the last offsets that led to \p Address, for a cold path. An
/// access that is their only other use can then add them by itself.
llvm::Value *recompute(llvm::IRBuilderBase &B, llvm::Value *Address);

/// Moves the static allocas of \p F to its start and returns the place after
/// them. Splitting the entry block above one would make it dynamic.
llvm::BasicBlock::iterator gatherAllocas(llvm::Function &F);

/// Splits the block at the insertion point of \p B and leaves \p B in a cold
/// block, which runs unless \p Usual holds and then rejoins.
void enterColdPath(llvm::IRBuilderBase &B, llvm::Value *Usual);

/// Skips from \p First to the true side of the branch that ends its block, if
/// \p Usual holds. Nothing that is skipped may be used later.
void bypass(llvm::Instruction &First, llvm::Value *Usual);

void eraseLifetimeMarkers(llvm::AllocaInst &Slot);

/// The location for a call that we add to \p F, which the verifier demands if
/// the call could be inlined.
llvm::DebugLoc artificialLocation(const llvm::Function &F);

/// Drops what LLVM has inferred from the body of \p F, which is about to get
/// a further path that may do anything with the first argument.
void forgetInferences(llvm::Function &F);

} // namespace stockade

#endif
