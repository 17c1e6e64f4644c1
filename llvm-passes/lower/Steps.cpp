#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Arithmetic.h"
#include "confine/Earlier.h"
#include "lower/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

/// A comparison with an immediate, which needs no register. Few indices are
/// ever negative, and the exact test serves those that do not look it.
static Value *isShort(IRBuilderBase &B, Linear::Term Index) {
  uint64_t Most = longestShortIndex(std::min(Index.Scale, -Index.Scale));
  Value *Frozen = B.CreateFreeze(Index.Variable);
  bool LooksSigned = isa<SExtInst, AShrOperator>(Index.Variable) ||
                     match(Index.Variable, m_Neg(m_Value()));
  if (!LooksSigned)
    return B.CreateICmpULE(Frozen, B.getInt64(Most));
  return B.CreateICmpULE(B.CreateAdd(Frozen, B.getInt64(Most)),
                         B.getInt64(2 * Most));
}

/// The program may not use the pointer, which may then be poison.
static Value *exactTest(IRBuilderBase &B, Value *Base, Value *Address) {
  return inSameSlot(B, B.CreateFreeze(Base), B.CreateFreeze(Address));
}

/// Only a long step gets as far as the exact test.
static void lowerBranch(BranchInst &Branch, const StaysCall &Test) {
  IRBuilder<> B(&Branch);
  Value *Address = Test.address();
  if (std::optional<Linear::Term> Index = soleIndex(
          Test.base(), Address, Test.getDataLayout(), abi::GuardSize)) {
    bypass(Branch, isShort(B, *Index));
    B.SetInsertPoint(&Branch);
    // C's tight loops lose more by keeping both the base and the index alive.
    if (!isSeparatelyCompiled(*Branch.getModule()))
      Address = recompute(B, Address);
    if (BasicBlock *Failed = Branch.getSuccessor(1);
        Failed->getSinglePredecessor())
      for (Instruction &Judgement :
           make_filter_range(*Failed, IsaPred<CallInst>))
        Judgement.replaceUsesOfWith(Test.address(), Address);
  }
  Branch.setCondition(exactTest(B, Test.base(), Address));
}

/// Two addresses that lie so near each other cannot be in two arenas.
static bool isSameStep(const StaysCall &Left, const StaysCall &Right) {
  const DataLayout &Layout = Left.getDataLayout();
  return areWithin(0, Left.base(), Right.base(), Layout) &&
         areWithin(abi::GuardSize, Left.address(), Right.address(), Layout);
}

static void lowerSteps(Function &F, ArrayRef<StaysCall *> Tests) {
  SmallVector<std::pair<BranchInst *, StaysCall *>> Branches;
  for (StaysCall *Test : Tests)
    for (User *Using : Test->users())
      if (auto *Branch = dyn_cast<BranchInst>(Using);
          Branch && Branch->getSuccessor(0) != Branch->getSuccessor(1))
        Branches.emplace_back(Branch, Test);

  // An offset that is read and written has been given a test for each.
  gatherAllocas(F);
  DominatorTree Dominators(F);
  SmallVector<BranchInst *> Repeated;
  for (auto [Branch, Test] : Branches)
    if (findEarlierTest(*Branch, Dominators, abi::symbol::CheckArena,
                        [Test](Value &Earlier) {
                          auto *Other = dyn_cast<StaysCall>(&Earlier);
                          return Other && isSameStep(*Other, *Test);
                        }))
      Repeated.push_back(Branch);
  for (BranchInst *Branch : Repeated)
    Branch->setCondition(ConstantInt::getTrue(F.getContext()));

  for (auto [Branch, Test] : Branches)
    if (Branch->getCondition() == Test)
      lowerBranch(*Branch, *Test);
  for (StaysCall *Test : Tests) {
    IRBuilder<> B(Test);
    if (!Test->use_empty())
      Test->replaceAllUsesWith(exactTest(B, Test->base(), Test->address()));
    Test->eraseFromParent();
  }
}

PreservedAnalyses LowerStepsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (SmallVector<StaysCall *> Tests = collect<StaysCall>(F); !Tests.empty())
      lowerSteps(F, Tests);
  return PreservedAnalyses::none();
}

} // namespace stockade
