// All that a run of writes may touch. Outside the region there are no guard
// pages, so only the runtime's word on a whole extent can replace their checks.

#ifndef STOCKADE_OPTIMISE_EXTENT_H
#define STOCKADE_OPTIMISE_EXTENT_H

#include "support/Markers.h"

#include "llvm/IR/IRBuilder.h"

namespace stockade {

struct Extent {
  /// Both are i64.
  llvm::Value *Start, *Length;
  /// Otherwise those two may have wrapped, or span the gap between two arenas.
  llvm::Value *IsValid;

  /// That of writes of \p Size bytes at \p First, an i64, and at each of
  /// \p Steps further multiples of \p Stride.
  static Extent of(llvm::IRBuilderBase &B, llvm::Value *First,
                   llvm::Value *Steps, int64_t Stride, uint64_t Size);

  /// Whether the runtime can be asked on behalf of \p Check from another place.
  static bool canAskFor(const CheckCall &Check);
  /// Ends the builder's block. Goes to \p Refused, unless the pointer of
  /// \p Site may write all of this; the builder then goes on in a new block.
  void ask(llvm::IRBuilderBase &B, llvm::Value *Site,
           llvm::BasicBlock *Refused) const;
};

/// Ends the builder's block in the same way, for any \p Condition.
void continueIf(llvm::IRBuilderBase &B, llvm::Value *Condition,
                llvm::BasicBlock *Otherwise);

} // namespace stockade

#endif
