#include "c/Passes.h"
#include "gate/Stubs.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Markers.h"

#include "llvm/ADT/SetVector.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses GateLibcCallbacksPass::run(Module &M,
                                             ModuleAnalysisManager &) {
  SmallSetVector<Function *, 4> Callbacks;
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if ((lookupLibc(*Call) && isGated(*Call)) ||
          callsLibcWith(*Call, LibcFunction::StartsThread))
        for (Value *Arg : Call->args())
          if (auto *Callback = dyn_cast<Function>(Arg))
            Callbacks.insert(Callback);
  for (Function *Callback : Callbacks)
    if (!Callback->isVarArg() && !Callback->hasComdat())
      gateCallback(*Callback);
  return PreservedAnalyses::none();
}

PreservedAnalyses GateOtherCallsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (isGated(*Call))
        gateCall(*Call);
  return PreservedAnalyses::none();
}

} // namespace stockade
