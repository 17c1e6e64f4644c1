// Removes what is left of the markers without emitting anything for it.

#include "support/Markers.h"
#include "lower/Passes.h"
#include "optimise/Prune.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses PruneByRangesPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    pruneChecks(F, Proof::Ranges);
  return PreservedAnalyses::none();
}

PreservedAnalyses EraseMarkersPass::run(Module &M, ModuleAnalysisManager &) {
  for (StringRef Marker : MarkerNames)
    if (Function *Declaration = M.getFunction(Marker))
      Declaration->eraseFromParent();
  return PreservedAnalyses::none();
}

} // namespace stockade
