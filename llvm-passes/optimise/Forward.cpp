// To LLVM, a write through a raw pointer may change any local whose address has
// been passed on. So a loop that appends to a vector loads its fields anew
// after each write. But a write that has passed its check is to no safe local.

#include "confine/Address.h"
#include "optimise/Passes.h"
#include "support/Markers.h"
#include "support/Options.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Scalar/GVN.h"

using namespace llvm;

namespace stockade {

static const Value *objectOf(const LoadInst &Load) {
  return getUnderlyingObject(Load.getPointerOperand());
}

/// Whether \p Check is for all that \p I writes.
static bool covers(const CheckCall &Check, Instruction &I) {
  const DataLayout &Layout = I.getDataLayout();
  if (auto *Copy = dyn_cast<MemIntrinsic>(&I))
    return Copy->getLength() == Check.length() &&
           areWithin(0, Copy->getRawDest(), Check.address(), Layout);
  auto *Store = dyn_cast<StoreInst>(&I);
  const auto *Length = dyn_cast<ConstantInt>(Check.length());
  return Store && Length &&
         Length->getValue().uge(
             Layout.getTypeStoreSize(Store->getAccessType())) &&
         areWithin(0, Store->getPointerOperand(), Check.address(), Layout);
}

/// The write that follows \p Check, unless the check may yet be pruned because
/// it is for a local.
static Instruction *writeAfter(CheckCall &Check) {
  if (isa<AllocaInst>(getUnderlyingObject(Check.address())))
    return nullptr;
  for (Instruction *I = Check.getNextNode(); I; I = I->getNextNode())
    if (I->mayWriteToMemory())
      return covers(Check, *I) ? I : nullptr;
  return nullptr;
}

PreservedAnalyses ForwardLocalsPass::run(Function &F,
                                         FunctionAnalysisManager &Analyses) {
  // In audit mode the write goes ahead, and a library may be lent the stack.
  if (!Options::get().Aborts || Options::get().IsLibrary || F.hasOptNone())
    return PreservedAnalyses::all();
  SmallVector<CheckCall *> Checks = collect<CheckCall>(F);
  if (Checks.empty())
    return PreservedAnalyses::all();

  const auto &Loops = Analyses.getResult<LoopAnalysis>(F);
  SmallVector<Instruction *> Stores;
  SmallPtrSet<const Loop *, 4> Writing;
  for (CheckCall *Check : Checks)
    if (const Loop *L = Loops.getLoopFor(Check->getParent()))
      if (Instruction *Written = writeAfter(*Check)) {
        Stores.push_back(Written);
        Writing.insert(L);
      }
  SmallVector<LoadInst *> Loads = collect<LoadInst>(F);
  SmallPtrSet<const Value *, 4> Locals;
  for (LoadInst *Load : Loads)
    if (Writing.contains(Loops.getLoopFor(Load->getParent())) &&
        isSafeLocal(*objectOf(*Load)))
      Locals.insert(objectOf(*Load));
  if (Locals.empty())
    return PreservedAnalyses::all();

  MDBuilder Nodes(F.getContext());
  AAMDNodes OfLocals;
  OfLocals.Scope = MDNode::get(
      F.getContext(),
      Nodes.createAnonymousAliasScope(Nodes.createAnonymousAliasScopeDomain()));
  // GVN ignores the scopes of an address unless all its loads have the same.
  for (LoadInst *Load : Loads)
    if (Locals.contains(objectOf(*Load)))
      Load->setAAMetadata(OfLocals);
  for (Instruction *Written : Stores)
    Written->setMetadata(
        LLVMContext::MD_noalias,
        MDNode::concatenate(Written->getAAMetadata().NoAlias, OfLocals.Scope));
  Analyses.invalidate(F, PreservedAnalyses::none());
  GVNPass().run(F, Analyses);
  return PreservedAnalyses::none();
}

} // namespace stockade
