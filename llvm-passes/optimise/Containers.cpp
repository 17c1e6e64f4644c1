// compiler/driver/src/marks/containers.rs says what a container is.

#include "marks/Marks.h"
#include "optimise/Passes.h"
#include "support/Markers.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;

namespace stockade {

/// `test-bounds` has left a mark at the start of the block after its test.
static FitsCall *testOf(CallBase &Spans) {
  for (BasicBlock *Before : predecessors(Spans.getParent())) {
    auto *Branch = dyn_cast<BranchInst>(Before->getTerminator());
    if (Branch && Branch->isConditional() &&
        &Branch->getSuccessor(0)->front() == &Spans)
      return dyn_cast<FitsCall>(Branch->getCondition());
  }
  return nullptr;
}

static Value *unmarked(Value *Pointer) {
  while (markOf(*Pointer))
    Pointer = cast<CallBase>(Pointer)->getArgOperand(0);
  return Pointer;
}

/// Whether the container is a slice that untrusted code has made just before.
static bool isTestedItself(CallBase &Spans, const DominatorTree &Dominators) {
  Value *Capacity = Spans.getArgOperand(SpanCapacity);
  return any_of(Capacity->users(), [&](User *Using) {
    auto *Other = dyn_cast<CallBase>(Using);
    return Other && Other != &Spans && isMark(*Other, MarkKind::Spans) &&
           Other->getArgOperand(SpanCount) == Capacity &&
           Other->getArgOperand(SpanSize) == Spans.getArgOperand(SpanSize) &&
           unmarked(Other->getArgOperand(SpanStart)) ==
               unmarked(Spans.getArgOperand(SpanContainer)) &&
           Dominators.dominates(Other, &Spans);
  });
}

/// Whether the container is known to lie in one block.
static bool isSound(CallBase &Spans, const DominatorTree &Dominators) {
  const auto *Capacity =
      dyn_cast<ConstantInt>(Spans.getArgOperand(SpanCapacity));
  const auto *Size = dyn_cast<ConstantInt>(Spans.getArgOperand(SpanSize));
  if (!Capacity)
    return isVouchedFor(Spans) || isTestedItself(Spans, Dominators);
  // A longer array may end a struct whose block is shorter, as in C's `dirent`.
  return Size && Capacity->getValue()
                     .umul_sat(Size->getValue())
                     .ule(abi::LongestUntested);
}

/// Freezing keeps the optimiser from believing what the program has promised of
/// these numbers.
static Value *isInContainer(IRBuilderBase &B, const CallBase &Spans) {
  auto Address = [&](SpanOperand Which) {
    return B.CreatePtrToInt(Spans.getArgOperand(Which), B.getInt64Ty());
  };
  Value *Size = Spans.getArgOperand(SpanSize);
  Value *Capacity = B.CreateFreeze(Spans.getArgOperand(SpanCapacity));
  Value *Skipped =
      B.CreateFreeze(B.CreateSub(Address(SpanStart), Address(SpanContainer)));
  Value *Bytes = B.CreateMul(Capacity, Size);
  Value *Left = B.CreateUDiv(B.CreateSub(Bytes, Skipped), Size);
  return B.CreateAnd(
      B.CreateICmpULE(Skipped, Bytes),
      B.CreateICmpULE(B.CreateFreeze(Spans.getArgOperand(SpanCount)), Left));
}

PreservedAnalyses UseContainersPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    SmallVector<CallBase *> Marks = collect<CallBase>(F);
    erase_if(Marks, [](CallBase *Call) {
      return !isMark(*Call, MarkKind::Spans) || !hasContainer(*Call);
    });
    if (Marks.empty())
      continue;
    DominatorTree Dominators(F);
    for (CallBase *Spans : Marks)
      if (FitsCall *Test = testOf(*Spans);
          Test && isSound(*Spans, Dominators)) {
        IRBuilder<> B(Test);
        Test->waiveIf(isInContainer(B, *Spans));
      }
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
