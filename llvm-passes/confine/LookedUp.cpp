#include "confine/LookedUp.h"

#include "support/Allocation.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/LibcEffects.h"
#include "support/Markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace stockade {

/// Declares weakly each self-contained function whose name \p M gives `dlsym`.
static SmallSetVector<Function *, 2> lookedUp(Module &M) {
  SmallSetVector<Function *, 2> Found;
  Function *Lookup = M.getFunction("dlsym");
  if (!Lookup)
    return Found;
  auto *AnySignature = FunctionType::get(Type::getVoidTy(M.getContext()), true);
  for (User *Caller : Lookup->users()) {
    auto *Call = dyn_cast<CallBase>(Caller);
    StringRef Name;
    if (!Call || Call->arg_size() != 2 ||
        !getConstantStringInfo(Call->getArgOperand(1), Name))
      continue;
    const LibcFunction *Effects = lookupLibc(Name);
    if (!Effects || !Effects->SelfContained)
      continue;
    // Finding it writes nothing of ours either.
    if (isa<Constant>(Call->getArgOperand(0)))
      clearGated(*Call);
    if (!M.getNamedValue(Name))
      Function::Create(AnySignature, GlobalValue::ExternalWeakLinkage, Name, M);
    Function *F = M.getFunction(Name);
    if (F && F->isDeclaration() && allocationKind(*F) == AllocationKind::None)
      Found.insert(F);
  }
  return Found;
}

static void ungateIfItCalls(CallBase &Call, Function &Libc) {
  if (!all_of(lookupLibc(Libc)->Writes,
              [&](const LibcWrite &Written) { return Written.fits(Call); }))
    return;
  gatherAllocas(*Call.getFunction());
  CallBase &Direct = versionCallSite(Call, &Libc, nullptr);
  Direct.setCalledOperand(&Libc);
  clearGated(Direct);
  setChecked(Direct);
}

void ungateLookedUpFunctions(Module &M) {
  SmallSetVector<Function *, 2> Targets = lookedUp(M);
  if (Targets.empty())
    return;
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (Call->isIndirectCall() && isGated(*Call) &&
          Call->getCallingConv() == CallingConv::C)
        for (Function *Libc : Targets)
          ungateIfItCalls(*Call, *Libc);
}

} // namespace stockade
