#include "support/Emit.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

Value *saturatingProduct(IRBuilderBase &B, Value *Left, Value *Right) {
  if (PatternMatch::match(Right, PatternMatch::m_One()))
    return Left;
  Value *Product =
      B.CreateBinaryIntrinsic(Intrinsic::umul_with_overflow, Left, Right);
  Value *Wrapped = B.CreateExtractValue(Product, 1);
  return B.CreateSelect(Wrapped, B.getInt64(UINT64_MAX),
                        B.CreateExtractValue(Product, 0));
}

Value *offsetBy(IRBuilderBase &B, Value *Pointer, int64_t Bytes) {
  return Bytes == 0 ? Pointer : B.CreatePtrAdd(Pointer, B.getInt64(Bytes));
}

Value *recompute(IRBuilderBase &B, Value *Address) {
  auto *Offset = dyn_cast<GetElementPtrInst>(Address);
  if (!Offset)
    return Address;
  auto *Inner = dyn_cast<GetElementPtrInst>(Offset->getPointerOperand());
  Instruction *Copy = Offset->clone();
  if (Inner && Offset->hasAllConstantIndices())
    Copy->setOperand(0, B.Insert(Inner->clone()));
  return B.Insert(Copy);
}

BasicBlock::iterator gatherAllocas(Function &F) {
  auto IsStatic = [](Instruction &I) {
    auto *Slot = dyn_cast<AllocaInst>(&I);
    return Slot && Slot->isStaticAlloca();
  };
  BasicBlock &Entry = F.getEntryBlock();
  BasicBlock::iterator Rest = find_if_not(Entry, IsStatic);
  for (Instruction &I : make_early_inc_range(make_range(Rest, Entry.end())))
    if (IsStatic(I))
      I.moveBefore(Rest);
  return Rest;
}

void enterColdPath(IRBuilderBase &B, Value *Usual) {
  DebugLoc Location = B.getCurrentDebugLocation();
  MDNode *Weights = MDBuilder(B.getContext()).createLikelyBranchWeights();
  B.SetInsertPoint(
      SplitBlockAndInsertIfElse(Usual, B.GetInsertPoint(), false, Weights));
  B.SetCurrentDebugLocation(Location);
}

void bypass(Instruction &First, Value *Usual) {
  BasicBlock *Head = First.getParent();
  BasicBlock *Rare = Head->splitBasicBlock(&First, "rare");
  // Phis get their values by way of this block.
  BasicBlock *Passed = SplitBlockPredecessors(
      Rare->getTerminator()->getSuccessor(0), Rare, ".passed");
  IRBuilder<> B(Head->getTerminator());
  B.CreateCondBr(Usual, Passed, Rare,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  Head->back().eraseFromParent();
}

void eraseLifetimeMarkers(AllocaInst &Slot) {
  for (User *Marker : make_early_inc_range(Slot.users()))
    if (auto *Lifetime = dyn_cast<LifetimeIntrinsic>(Marker))
      Lifetime->eraseFromParent();
}

DebugLoc artificialLocation(const Function &F) {
  DISubprogram *Scope = F.getSubprogram();
  return Scope ? DILocation::get(F.getContext(), 0, 0, Scope) : nullptr;
}

void forgetInferences(Function &F) {
  F.removeFnAttr(Attribute::Memory);
  for (Attribute::AttrKind Inferred :
       {Attribute::Captures, Attribute::ReadNone, Attribute::ReadOnly,
        Attribute::WriteOnly, Attribute::NoFree})
    F.removeParamAttr(0, Inferred);
  F.removeFnAttr(Attribute::NoFree);
  F.removeRetAttr(Attribute::NonNull);
}

} // namespace stockade
