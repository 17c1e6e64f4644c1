#include "abi/Abi.h"
#include "confine/Bypass.h"
#include "lower/Passes.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"
#include "support/Tags.h"

#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

/// Whether the target has the first of the tags that \p Check accepts.
static Value *hasUsualTag(IRBuilderBase &B, const TargetCheck &Check) {
  Value *Distance =
      B.CreateSelect(Check.hasCAbi(), B.getInt64(-abi::AbiTagDistance),
                     B.getInt64(-abi::SignatureTagDistance));
  Value *Found = B.CreateAlignedLoad(
      B.getInt32Ty(), B.CreatePtrAdd(Check.target(), Distance), Align());
  // As an immediate, the tag would make the code after it a valid target.
  Value *Wanted =
      B.CreateLoad(B.getInt32Ty(), Check.tags(), /*isVolatile=*/true);
  return B.CreateICmpEQ(Found, Wanted);
}

static void lower(TargetCheck &Check) {
  BasicBlock *Head = Check.getParent();
  BasicBlock *Done = Head->splitBasicBlock(&Check);
  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(Head->getContext(), Name, Head->getParent(),
                              Done);
  };
  BasicBlock *Inside = NewBlock("tagged");
  BasicBlock *Outside = NewBlock("elsewhere");
  BasicBlock *Ask = NewBlock("ask");
  Head->getTerminator()->eraseFromParent();
  MDNode *Likely = MDBuilder(Head->getContext()).createLikelyBranchWeights();

  IRBuilder<> B(Head);
  B.SetCurrentDebugLocation(Check.getDebugLoc());
  B.CreateCondBr(isConfined(B, Check.target()), Inside, Outside, Likely);
  B.SetInsertPoint(Inside);
  B.CreateCondBr(hasUsualTag(B, Check), Done, Ask, Likely);
  // Binary libraries have no tags. A call that may reach one has a gate.
  B.SetInsertPoint(Outside);
  B.CreateCondBr(Check.hasCAbi(), Done, Ask);
  B.SetInsertPoint(Ask);
  callRuntime(B, abi::symbol::CheckCall, B.getVoidTy(),
              {Check.target(), Check.tags(), Check.site()},
              CallingConv::PreserveAll)
      ->addFnAttr(Attribute::Cold);
  B.CreateBr(Done);
  Check.eraseFromParent();
}

PreservedAnalyses LowerCallChecksPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    SmallVector<TargetCheck *> Checks = collect<TargetCheck>(F);
    if (!Checks.empty())
      gatherAllocas(F);
    for (TargetCheck *Check : Checks)
      lower(*Check);
  }
  return PreservedAnalyses::none();
}

static void tag(Function &F, bool HasCAbi) {
  constexpr uint32_t Breakpoints = 0xcccccccc;
  // The function is aligned before the prefix, which must not undo that.
  uint64_t Bytes = std::max(F.getAlign().valueOrOne(), Align(16)).value();
  SmallVector<uint32_t> Words(Bytes / sizeof(uint32_t), Breakpoints);
  auto WordAt = [&](uint64_t Distance) -> uint32_t & {
    return Words[(Bytes - Distance) / sizeof(uint32_t)];
  };
  WordAt(abi::AbiTagDistance) = HasCAbi ? abi::CTag : 0;
  WordAt(abi::SignatureTagDistance) = signatureTag(*F.getFunctionType());
  F.setPrefixData(ConstantDataArray::get(F.getContext(), Words));
}

PreservedAnalyses TagFunctionsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (!F.isDeclarationForLinker() &&
        (!F.hasLocalLinkage() || F.hasAddressTaken()))
      tag(F, isSeparatelyCompiled(M) || isCallback(F) ||
                 F.hasFnAttribute(abi::attribute::CAbi));
  return PreservedAnalyses::none();
}

} // namespace stockade
