#include "optimise/Prune.h"

#include "confine/Arithmetic.h"
#include "optimise/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace stockade {

static void pruneTag(SlotTag &Tag, Proof Allowed) {
  auto *Slot = dyn_cast<AllocaInst>(Tag.slot());
  if (!Slot || !Slot->isStaticAlloca())
    return;
  if (isSelfContained(*Slot, Allowed)) {
    // The write may be in bounds and yet after the end of the slot's scope. It
    // must not find a safe object sharing the space.
    eraseLifetimeMarkers(*Slot);
    Tag.eraseFromParent();
  } else if (Tag.getParent() != Slot->getParent()) {
    // Inlining left the tag behind, perhaps in a loop that it would keep from
    // vectorising.
    Mirror In = Tag.mirror();
    Tag.eraseFromParent();
    SlotTag::create(*Slot, In);
  }
}

/// Whether the range is proven to be in an object, which then keeps its space.
static bool keepInBounds(Value *Address, Value *Length,
                         const DataLayout &Layout, Proof Allowed) {
  Value *Object = provenObject(Address, Length, Layout, Allowed);
  if (Object && isSafeLocal(*Object))
    eraseLifetimeMarkers(*cast<AllocaInst>(Object));
  return Object != nullptr;
}

static void pruneCheck(CheckCall &Check, Proof Allowed) {
  if (PatternMatch::match(Check.length(), PatternMatch::m_Zero()) ||
      keepInBounds(Check.address(), Check.length(), Check.getDataLayout(),
                   Allowed))
    Check.eraseFromParent();
}

static void pruneRedirect(RedirectCall &Marker, Proof Allowed) {
  if (keepInBounds(Marker.address(), Marker.length(), Marker.getDataLayout(),
                   Allowed)) {
    Marker.replaceAllUsesWith(Marker.address());
    Marker.eraseFromParent();
  }
}

static void pass(CallInst &Test) {
  Test.replaceAllUsesWith(ConstantInt::getTrue(Test.getContext()));
  Test.eraseFromParent();
}

static void pruneFits(FitsCall &Test, Proof Allowed) {
  if (FitsCall::isUntested(*Test.length()) ||
      provenObject(Test.address(), Test.length(), Test.getDataLayout(),
                   Allowed))
    pass(Test);
}

static bool isHiddenAnywhere(const Value &Pointer, unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  return Depth > MaxDepth || any_of(Pointer.uses(), [&](const Use &Each) {
           return isa<GetElementPtrInst, KeepCall>(Each.getUser())
                      ? isHiddenAnywhere(*Each.getUser(), Depth + 1)
                      : hidesArithmetic(Each);
         });
}

/// Inlining may have brought the writes into sight, which test their own arena.
static void pruneKeep(KeepCall &Marker, Proof Allowed) {
  Linear Result = Linear::of(Marker.pointer(), Marker.getDataLayout());
  if (!baseOfStep(Result, Allowed) || !isHiddenAnywhere(Marker)) {
    Marker.replaceAllUsesWith(Marker.pointer());
    Marker.eraseFromParent();
  }
}

bool pruneChecks(Function &F, Proof Allowed) {
  if (!mayHaveMarkers(*F.getParent()))
    return false;
  SmallVector<CheckCall *> Checks = collect<CheckCall>(F);
  SmallVector<RedirectCall *> Redirects = collect<RedirectCall>(F);
  SmallVector<SlotTag *> Tags = collect<SlotTag>(F);
  SmallVector<KeepCall *> Keeps = collect<KeepCall>(F);
  for (KeepCall *Marker : Keeps)
    pruneKeep(*Marker, Allowed);
  SmallVector<FitsCall *> Tests = collect<FitsCall>(F);
  SmallVector<StaysCall *> Steps = collect<StaysCall>(F);
  bool Confines =
      !Checks.empty() || !Redirects.empty() || !Tests.empty() || !Steps.empty();
  // Inlining may have brought the caller's promises into a checked address.
  if (Confines)
    dropPromises(F);
  for (CheckCall *Check : Checks)
    pruneCheck(*Check, Allowed);
  for (RedirectCall *Marker : Redirects)
    pruneRedirect(*Marker, Allowed);
  for (FitsCall *Test : Tests)
    pruneFits(*Test, Allowed);
  for (StaysCall *Test : Steps)
    if (isHarmlessStep(*Test, Allowed))
      pass(*Test);
  for (SlotTag *Tag : Tags)
    pruneTag(*Tag, Allowed);
  // The optimiser may have found out where a call goes.
  SmallVector<TargetCheck *> Calls = collect<TargetCheck>(F);
  for (TargetCheck *Check : Calls)
    if (isa<Function>(Check->target()))
      Check->eraseFromParent();
  return Confines || !Keeps.empty() || !Tags.empty() || !Calls.empty();
}

PreservedAnalyses PruneChecksPass::run(Function &F, FunctionAnalysisManager &) {
  if (!pruneChecks(F, Proof::Constants))
    return PreservedAnalyses::all();
  PreservedAnalyses Preserved;
  Preserved.preserveSet<CFGAnalyses>();
  return Preserved;
}

} // namespace stockade
