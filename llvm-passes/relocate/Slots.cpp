#include "relocate/Passes.h"
#include "support/Annotations.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

void tagUnsafeSlots(Function &F) {
  for (AllocaInst *Slot : collect<AllocaInst>(F))
    if (classOf(*Slot) != MemoryClass::Safe)
      SlotTag::create(*Slot, classOf(*Slot));
}

PreservedAnalyses TagSlotsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    tagUnsafeSlots(F);
  return PreservedAnalyses::none();
}

} // namespace stockade
