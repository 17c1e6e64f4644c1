#include "confine/LookedUp.h"

#include "libc/Allocation.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/Markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace stockade {

/// The name that \p Call looks up, if it is a constant that the table has, and
/// calls of that function can do without the gate.
static std::optional<StringRef> wantedName(const CallBase &Call) {
  StringRef Name;
  if (!callsLibcWith(Call, LibcFunction::LooksUp) || Call.arg_size() < 2 ||
      !getConstantStringInfo(Call.getArgOperand(1), Name))
    return std::nullopt;
  const LibcFunction *Entry = lookupLibc(Name);
  if (!Entry || Entry->has(LibcFunction::Gated) || !Entry->SameAs.empty())
    return std::nullopt;
  return Name;
}

/// Declares weakly each such function that \p M looks up.
static SmallSetVector<Function *, 2> lookedUp(Module &M) {
  SmallSetVector<Function *, 2> Found;
  auto *AnySignature = FunctionType::get(Type::getVoidTy(M.getContext()), true);
  for (Function &Lookup : M) {
    if (!lookupLibc(Lookup))
      continue;
    for (User *Caller : Lookup.users()) {
      auto *Call = dyn_cast<CallBase>(Caller);
      std::optional<StringRef> Name = Call ? wantedName(*Call) : std::nullopt;
      if (!Name)
        continue;
      // Finding it writes nothing of ours either.
      if (isa<Constant>(Call->getArgOperand(0)))
        clearGated(*Call);
      if (!M.getNamedValue(*Name))
        Function::Create(AnySignature, GlobalValue::ExternalWeakLinkage, *Name,
                         M);
      Function *F = M.getFunction(*Name);
      if (F && F->isDeclaration() && allocationKind(*F) == AllocationKind::None)
        Found.insert(F);
    }
  }
  return Found;
}

/// Whether the program has a pointer to \p F, and `F` writes through its
/// arguments.
static bool isWriterBehindPointer(const Function &F) {
  const LibcFunction *Entry = lookupLibc(F);
  return Entry && Entry->find(LibcEffect::Writes) &&
         !Entry->has(LibcFunction::Gated) &&
         allocationKind(F) == AllocationKind::None && F.hasAddressTaken();
}

static void ungateIfItCalls(CallBase &Call, Function &Libc) {
  if (!fits(Call, *lookupLibc(Libc)))
    return;
  gatherAllocas(*Call.getFunction());
  CallBase &Direct = versionCallSite(Call, &Libc, nullptr);
  Direct.setCalledOperand(&Libc);
  setChecked(Direct);
  if (const LibcFunction *Entry = lookupLibc(Direct);
      Entry && !needsGate(Direct, *Entry))
    clearGated(Direct);
}

void ungateLookedUpFunctions(Module &M) {
  SmallSetVector<Function *, 2> Targets = lookedUp(M);
  SmallVector<Function *> Pointed;
  for (Function &F : M)
    if (!Targets.contains(&F) && isWriterBehindPointer(F))
      Pointed.push_back(&F);
  if (Targets.empty() && Pointed.empty())
    return;
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (Call->isIndirectCall() && isGated(*Call) &&
          Call->getCallingConv() == CallingConv::C) {
        for (Function *Libc : Targets)
          ungateIfItCalls(*Call, *Libc);
        for (Function *Libc : Pointed)
          if (Libc->getFunctionType() == Call->getFunctionType())
            ungateIfItCalls(*Call, *Libc);
      }
}

} // namespace stockade
