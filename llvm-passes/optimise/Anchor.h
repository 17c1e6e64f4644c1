// What a short write is known to lie near. If that is in the region, the write
// lands in the region or faults on its guard.

#ifndef STOCKADE_OPTIMISE_ANCHOR_H
#define STOCKADE_OPTIMISE_ANCHOR_H

#include "optimise/Extent.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/IR/Dominators.h"

namespace stockade {

struct Anchor {
  /// A pointer, or the same as an integer.
  llvm::Value *Object;
  /// For an entry of a hash table: the mask of its index, and its size.
  llvm::Value *Mask = nullptr;
  uint64_t Scale = 0;
  /// In place of a mask, for an element of a slice: a number that its index was
  /// found to be below, and which bytes the write has at index 0.
  llvm::Value *Count = nullptr;
  uint64_t Offset = 0, Size = 0;

  static std::optional<Anchor> of(const CheckCall &Check,
                                  const llvm::DominatorTree &DT);
  bool isKnownAt(const llvm::Instruction *Place,
                 const llvm::DominatorTree &DT) const;
  /// Whether the writes near it can do without their checks.
  llvm::Value *test(llvm::IRBuilderBase &B, const Region &Unsafe) const;
  /// Only for a slice.
  Extent extent(llvm::IRBuilderBase &B) const;
};

/// Whether a test of its index keeps the write inside a static or a
/// thread-local. Only for code that will not be optimised again.
bool isInsideArray(const CheckCall &Check, const llvm::DominatorTree &DT);

} // namespace stockade

#endif
