#include "lower/Earlier.h"

#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace stockade {

static bool startsByCalling(const BasicBlock &Block, StringRef Name) {
  auto First = find_if(Block, [](const Instruction &I) {
    return I.mayHaveSideEffects() || I.isTerminator();
  });
  const auto *Call = dyn_cast<CallInst>(First);
  return Call && Call->getCalledOperand()->getName() == Name;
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

} // namespace stockade
