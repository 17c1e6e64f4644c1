#include "confine/Bypass.h"

#include "abi/Abi.h"
#include "support/Annotations.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace stockade {

Value *isConfined(IRBuilderBase &B, Value *Target) {
  Module &M = *B.GetInsertBlock()->getModule();
  auto Bound = [&](StringRef Prefix) {
    GlobalVariable *Symbol =
        M.getOrInsertGlobal((Prefix + abi::section::ConfinedText).str(),
                            ArrayType::get(B.getInt8Ty(), 0));
    Symbol->setVisibility(GlobalValue::HiddenVisibility);
    return Symbol;
  };
  Value *NotBelow = B.CreateICmpUGE(Target, Bound("__start_"));
  return B.CreateAnd(NotBelow, B.CreateICmpULT(Target, Bound("__stop_")));
}

void bypassGateIf(CallBase &Call, Value *IsSafe) {
  BasicBlock *Head = Call.getParent();
  CallBase &Direct =
      versionCallSite(Call, Call.getCalledOperand(),
                      MDBuilder(Call.getContext()).createLikelyBranchWeights());
  clearGated(Direct);
  clearChecked(Direct);
  auto *Choice = cast<BranchInst>(Head->getTerminator());
  auto *Placeholder = dyn_cast<Instruction>(Choice->getCondition());
  Choice->setCondition(IsSafe);
  if (Placeholder)
    Placeholder->eraseFromParent();
}

} // namespace stockade
