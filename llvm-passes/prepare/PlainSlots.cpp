#include "abi/Abi.h"
#include "prepare/Passes.h"
#include "support/Annotations.h"
#include "support/Markers.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses NotePlainSlotsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    for (AllocaInst *Slot : collect<AllocaInst>(F))
      if (Slot->getAlign() < abi::PointerAlignment)
        setPlainData(*Slot);
  return PreservedAnalyses::all();
}

} // namespace stockade
