#include "gate/Passes.h"

#include "gate/ForeignAllocator.h"
#include "gate/Stubs.h"
#include "support/Annotations.h"
#include "libc/Effects.h"
#include "support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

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
  CallInst *Translated =
      callRuntime(Builder, "caller_stack_address", Call.getType(), {&Call});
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
          M, Call->getCalledOperand()->getName(), Call->getFunctionType()));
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

static void gatherCode(Module &M) {
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && !F.hasSection())
      F.setSection(ConfinedTextSection);
}

static bool isSafeStatic(const GlobalVariable &Variable) {
  return !Variable.isDeclarationForLinker() && !Variable.isConstant() &&
         !Variable.isThreadLocal() && !Variable.hasAppendingLinkage() &&
         classOf(Variable) == MemoryClass::Safe;
}

/// Tells the runtime of a variable that cannot move. Checks will refuse it, but
/// it gets no protection key.
static GlobalValue *listAsPlaced(GlobalVariable &Variable) {
  Module &M = *Variable.getParent();
  uint64_t Size = M.getDataLayout().getTypeAllocSize(Variable.getValueType());
  Constant *Pair = ConstantStruct::getAnon(
      {&Variable, ConstantInt::get(Type::getInt64Ty(M.getContext()), Size)});
  auto *Entry = new GlobalVariable(M, Pair->getType(), /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage, Pair,
                                   "stockade.placed." + Variable.getName());
  Entry->setSection("stockade_placed");
  Entry->setAlignment(Align(8));
  return Entry;
}

/// .data and .bss are shared with statically linked C, so they get no key.
static void gatherSafeStatics(Module &M) {
  SmallVector<GlobalVariable *> Safe;
  for (GlobalVariable &Variable : M.globals())
    if (isSafeStatic(Variable))
      Safe.push_back(&Variable);

  SmallVector<GlobalValue *> Entries;
  for (GlobalVariable *Variable : Safe) {
    if (Variable->hasSection()) {
      Entries.push_back(listAsPlaced(*Variable));
      continue;
    }
    Variable->addAttribute("data-section", "stockade_safe_data");
    Variable->addAttribute("bss-section", "stockade_safe_bss");
  }
  if (!Entries.empty())
    appendToUsed(M, Entries);
}

PreservedAnalyses GatePass::run(Module &M, ModuleAnalysisManager &) {
  gateCalls(M);
  gateCallbacks(M);
  gatherCode(M);
  gatherSafeStatics(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
