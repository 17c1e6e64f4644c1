#include "abi/Abi.h"
#include "heap/Passes.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses AnnotateHeapCallsPass::run(Module &M,
                                             ModuleAnalysisManager &) {
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (const LibcFunction *Entry = lookupLibc(*Call);
          Entry && Entry->find(LibcEffect::Writes))
        setChecked(*Call);
  return PreservedAnalyses::none();
}

static void restrictCall(CallBase &Call, ArrayRef<Function *> Targets) {
  IRBuilder<> B(&Call);
  Value *IsForeign = B.getTrue();
  for (Function *Target : Targets)
    if (Target->getFunctionType() == Call.getFunctionType())
      IsForeign = B.CreateAnd(B.CreateICmpNE(Call.getCalledOperand(), Target),
                              IsForeign);
  B.SetInsertPoint(SplitBlockAndInsertIfThen(IsForeign, Call.getIterator(),
                                             /*Unreachable=*/true));
  callRuntime(B, abi::symbol::RefuseHeapCall, B.getVoidTy(), {})
      ->setDoesNotReturn();
}

PreservedAnalyses RestrictHeapCallsPass::run(Module &M,
                                             ModuleAnalysisManager &) {
  SmallVector<Function *> Targets;
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasAddressTaken())
      Targets.push_back(&F);
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (Call->isIndirectCall())
        restrictCall(*Call, Targets);
  return PreservedAnalyses::none();
}

} // namespace stockade
