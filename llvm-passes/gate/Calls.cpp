#include "abi/Abi.h"
#include "gate/ForeignAllocator.h"
#include "gate/Passes.h"
#include "gate/Stubs.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

/// A function that takes nothing and returns a pointer may be reporting its
/// stack pointer, and behind a gate that is on another stack than its caller's.
static void translateStackAddress(CallBase &Call) {
  if (!Call.arg_empty() || !Call.getType()->isPointerTy() || Call.use_empty() ||
      Call.isMustTailCall())
    return;
  Instruction *After = Call.getNextNode();
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    After =
        SplitBlockPredecessors(Invoke->getNormalDest(), Call.getParent(), "")
            ->getTerminator();
  IRBuilder<> Builder(After);
  Builder.SetCurrentDebugLocation(Call.getDebugLoc());
  CallInst *Translated = callRuntime(Builder, abi::symbol::CallerStackAddress,
                                     Call.getType(), {&Call});
  Call.replaceUsesWithIf(Translated,
                         [&](Use &It) { return It.getUser() != Translated; });
}

static void gateCalls(Module &M) {
  bool HasForeignAllocator = markForeignAllocator(M);
  SmallVector<CallBase *> Calls;
  for (Function &F : M)
    if (!F.hasFnAttribute(InAllocatorAttr))
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I))
          Calls.push_back(Call);

  for (CallBase *Call : Calls) {
    if (HasForeignAllocator && callsLibcWith(*Call, LibcFunction::RunsHandlers))
      markRunsAllocatorHandlers(*Call);
    else if (!isGated(*Call) &&
             !callsLibcWith(*Call, LibcFunction::AlwaysGated))
      continue;
    else if (callsLibcWith(*Call, LibcFunction::ReplacesGate))
      Call->setCalledFunction(runtimeFunction(
          M, abi::symbol::Prefix + Call->getCalledOperand()->getName(),
          Call->getFunctionType()));
    else {
      translateStackAddress(*Call);
      gateCall(*Call, Caller::Rust);
    }
  }
}

static void gateCallbacks(Module &M) {
  SmallVector<Function *> Callbacks;
  for (Function &F : M)
    if (isCallback(F) || (F.getName() == "main" && !F.hasLocalLinkage()))
      Callbacks.push_back(&F);
  for (Function *F : Callbacks)
    gateCallback(*F);
}

PreservedAnalyses GateCallsPass::run(Module &M, ModuleAnalysisManager &) {
  gateCalls(M);
  gateCallbacks(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
