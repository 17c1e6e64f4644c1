#include "confine/Earlier.h"

#include "abi/Abi.h"
#include "confine/Address.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace stockade {

/// The call of \p Name, if that is the first thing that \p Block does.
static CallInst *startsByCalling(BasicBlock &Block, StringRef Name) {
  auto First = find_if(Block, [](const Instruction &I) {
    return I.mayHaveSideEffects() || I.isTerminator();
  });
  auto *Call = dyn_cast<CallInst>(First);
  return Call && Call->getCalledOperand()->getName() == Name ? Call : nullptr;
}

Value *findEarlierTest(const Instruction &At, const DominatorTree &Dominators,
                       StringRef Judge, function_ref<bool(Value &)> IsWanted) {
  constexpr unsigned Farthest = 32;
  const DomTreeNode *Node = Dominators.getNode(At.getParent());
  for (unsigned Distance = 0; Node && Node->getIDom() && Distance < Farthest;
       ++Distance) {
    Node = Node->getIDom();
    auto *Branch = dyn_cast<BranchInst>(Node->getBlock()->getTerminator());
    if (Branch && Branch->isConditional() &&
        Branch->getSuccessor(1) != At.getParent() &&
        startsByCalling(*Branch->getSuccessor(1), Judge) &&
        IsWanted(*Branch->getCondition()))
      return Branch->getCondition();
  }
  return nullptr;
}

SmallVector<Relation> shownByBranches(Value &Number, const Instruction &At,
                                      const DominatorTree &Dominators) {
  using namespace PatternMatch;
  SmallVector<Relation> Shown;
  if (isa<Constant>(Number))
    return Shown;
  for (User *Comparison : Number.users()) {
    CmpPredicate Holds;
    Value *Other = nullptr;
    if (!match(Comparison,
               m_c_ICmp(Holds, m_Specific(&Number), m_Value(Other))))
      continue;
    for (const User *Using : Comparison->users())
      if (const auto *Branch = dyn_cast<BranchInst>(Using))
        for (unsigned Side : {0, 1})
          if (Dominators.dominates(
                  {Branch->getParent(), Branch->getSuccessor(Side)},
                  At.getParent()))
            Shown.push_back({Side == 0 ? CmpInst::Predicate{Holds}
                                       : CmpInst::getInversePredicate(Holds),
                             Other});
  }
  return Shown;
}

/// The branch that \p At follows with no effect in between, whichever way it
/// goes, unless its other side ends the program.
static BranchInst *testJustBefore(Instruction &At,
                                  const DominatorTree &Dominators) {
  BasicBlock *Block = At.getParent();
  const DomTreeNode *Node = Dominators.getNode(Block);
  auto HasEffect = [](const Instruction &I) {
    return I.mayHaveSideEffects() && !isAssumeLikeIntrinsic(&I);
  };
  if (!Node || !Node->getIDom() ||
      any_of(make_range(Block->begin(), At.getIterator()), HasEffect))
    return nullptr;
  BasicBlock *Head = Node->getIDom()->getBlock();
  auto *Branch = dyn_cast<BranchInst>(Head->getTerminator());
  if (!Branch || !Branch->isConditional() || Branch->getSuccessor(0) != Block)
    return nullptr;
  BasicBlock *Other = Branch->getSuccessor(1);
  bool IsDetour = Other->getSingleSuccessor() == Block &&
                  Other->getSinglePredecessor() == Head;
  if (!IsDetour && !isa<UnreachableInst>(Other->getTerminator()))
    return nullptr;
  return Block->hasNPredecessors(IsDetour ? 2 : 1) ? Branch : nullptr;
}

std::optional<TakenStep> takeStepBefore(CheckCall &Check, Value *Base,
                                        const DominatorTree &Dominators) {
  BranchInst *Branch = testJustBefore(Check, Dominators);
  while (Branch && isa<FitsCall>(Branch->getCondition()))
    Branch = testJustBefore(*Branch, Dominators);
  auto *Step = Branch ? dyn_cast<StaysCall>(Branch->getCondition()) : nullptr;
  if (!Step)
    return std::nullopt;
  CallInst *Judgement =
      startsByCalling(*Branch->getSuccessor(1), abi::symbol::CheckArena);
  const DataLayout &Layout = Check.getDataLayout();
  if (!Judgement ||
      Judgement->getNextNode() != Judgement->getParent()->getTerminator() ||
      !areWithin(0, Step->base(), Base, Layout) ||
      !areWithin(abi::GuardSize / 4, Step->address(), Check.address(), Layout))
    return std::nullopt;

  Value *Site = Judgement->getArgOperand(Judgement->arg_size() - 1);
  auto IsKnown = [&](Value *Operand) {
    return Dominators.dominates(Operand, Branch);
  };
  if (!IsKnown(Site) || !all_of(Check.args(), IsKnown))
    return std::nullopt;
  Branch->setCondition(ConstantInt::getTrue(Check.getContext()));
  Check.moveBefore(Branch->getIterator());
  return TakenStep{Step->base(), Step->address(), Site};
}

} // namespace stockade
