#include "confine/Prune.h"

#include "confine/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace stockade {

static bool isTagged(const AllocaInst &Slot) {
  return any_of(Slot.users(), IsaPred<SlotTag>);
}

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
    Tag.eraseFromParent();
    SlotTag::create(*Slot);
  }
}

static void pruneCheck(CheckCall &Check, Proof Allowed) {
  if (!PatternMatch::match(Check.length(), PatternMatch::m_Zero())) {
    Value *Object = provenObject(Check.address(), Check.length(),
                                 Check.getDataLayout(), Allowed);
    if (!Object)
      return;
    if (auto *Slot = dyn_cast<AllocaInst>(Object); Slot && !isTagged(*Slot))
      eraseLifetimeMarkers(*Slot);
  }
  Check.eraseFromParent();
}

bool pruneChecks(Function &F, Proof Allowed) {
  const Module &M = *F.getParent();
  if (!M.getFunction(CheckCall::Name) && !M.getFunction(SlotTag::Name))
    return false;
  SmallVector<CheckCall *> Checks = collect<CheckCall>(F);
  SmallVector<SlotTag *> Tags = collect<SlotTag>(F);
  // Inlining may have brought the caller's promises into a checked address.
  if (!Checks.empty())
    dropPromises(F);
  for (CheckCall *Check : Checks)
    pruneCheck(*Check, Allowed);
  for (SlotTag *Tag : Tags)
    pruneTag(*Tag, Allowed);
  return !Checks.empty() || !Tags.empty();
}

PreservedAnalyses PruneChecksPass::run(Function &F, FunctionAnalysisManager &) {
  if (!pruneChecks(F, Proof::Constants))
    return PreservedAnalyses::all();
  PreservedAnalyses Preserved;
  Preserved.preserveSet<CFGAnalyses>();
  return Preserved;
}

} // namespace stockade
