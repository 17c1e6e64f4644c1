// Fewer comparisons in place of the two tests of a write to `base[index]` in a
// loop. A base *has room* if it is so far inside the region that every short
// index leads into the region too.
//
// If the loop does not change the base, a limit for the index is chosen before
// it, which is 0 unless the base has room.
//
// A loop that appends to a vector loads the base anew each time, but mostly
// gets the same. It keeps on its stack the last one that it found to have room.

#ifndef STOCKADE_LOWER_INDEXLIMITS_H
#define STOCKADE_LOWER_INDEXLIMITS_H

#include "confine/Earlier.h"
#include "support/Markers.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace stockade {

struct IndexTest {
  /// True only if the address is near the region, and a short step from its
  /// base.
  llvm::Value *Passes = nullptr;
  /// Passing makes this needless too.
  std::optional<TakenStep> Step;
  llvm::Value *Base = nullptr;
  uint64_t Room = 0;
  /// Only for a base that changes: where the last good one is kept.
  llvm::AllocaInst *Known = nullptr;

  /// Starts the path on which it has not passed.
  void emitFailure(llvm::IRBuilderBase &B, CheckCall &Check) const;
};

class IndexLimits {
public:
  /// The function must keep its blocks for as long as this is used.
  explicit IndexLimits(llvm::Function &F) : Dominators(F), Loops(Dominators) {}

  /// May move \p Check a little earlier.
  std::optional<IndexTest> test(CheckCall &Check);

private:
  llvm::Instruction *before(const llvm::Loop &L) const;
  llvm::Instruction *beforeLoops(llvm::Value *Base, CheckCall &Check) const;
  llvm::AllocaInst *knownBase(llvm::Value *Base, uint64_t Scale,
                              CheckCall &Check);

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  /// The place, the base or its home, the stride and the trust.
  using Key =
      std::tuple<llvm::Instruction *, llvm::Value *, uint64_t, unsigned>;
  llvm::DenseMap<Key, llvm::Value *> Limits;
  llvm::DenseMap<Key, llvm::AllocaInst *> KnownBases;
};

} // namespace stockade

#endif
