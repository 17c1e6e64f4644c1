// One comparison in place of the two tests of a write to `base[index]`, in a
// loop that does not change the base.
//
// A limit for the index is chosen before the loop. It is 0, unless the base is
// so far inside the region that every short index leads into the region too.

#ifndef STOCKADE_LOWER_INDEXLIMITS_H
#define STOCKADE_LOWER_INDEXLIMITS_H

#include "support/Markers.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

namespace stockade {

class IndexLimits {
public:
  /// The function must keep its blocks for as long as this is used.
  explicit IndexLimits(llvm::Function &F) : Dominators(F), Loops(Dominators) {}

  /// If \p Check has that form, a value that is true only if its address is
  /// near the region and a short step from its base. Otherwise null.
  llvm::Value *test(CheckCall &Check);

private:
  llvm::Instruction *beforeLoops(llvm::Value *Base, CheckCall &Check) const;

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
  /// By the place, the base, the stride and the trust.
  llvm::DenseMap<
      std::tuple<llvm::Instruction *, llvm::Value *, uint64_t, unsigned>,
      llvm::Value *>
      Limits;
};

} // namespace stockade

#endif
