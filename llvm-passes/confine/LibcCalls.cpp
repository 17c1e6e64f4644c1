#include "confine/LibcCalls.h"

#include "abi/Abi.h"
#include "confine/Bypass.h"
#include "confine/LibcChecks.h"
#include "confine/LibcExtents.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Runtime.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

void useHookedNames(Module &M) {
  if (isSeparatelyCompiled(M))
    return;
  for (Function &Second : make_early_inc_range(M)) {
    const LibcFunction *Entry = lookupLibc(Second);
    if (Entry && !Entry->SameAs.empty())
      Second.replaceAllUsesWith(
          M.getOrInsertFunction(Entry->SameAs, Second.getFunctionType())
              .getCallee());
  }
}

/// Whether the callee reads only 32 bits of argument \p Arg.
static bool isInt(const LibcFunction &Entry, unsigned Arg) {
  using enum LibcStep::Op;
  for (const LibcEffect &Effect : Entry.Effects)
    for (auto [Step, Next] :
         zip(Effect.Extent, Effect.Extent.drop_front(!Effect.Extent.empty())))
      if (Step.Does == Argument && Step.Operand == Arg &&
          (Next.Does == AsInt || Next.Does == AsUint))
        return true;
  return false;
}

/// An integer that is narrower than its parameter leaves the rest of the
/// register undefined. This fills it, so the callee gets what was checked.
static void widenArguments(CallBase &Call, const LibcFunction &Entry) {
  IRBuilder<> B(&Call);
  SmallVector<Type *> Params(Call.getFunctionType()->params());
  SmallVector<unsigned> Used = argumentsUsed(Entry);
  for (unsigned Arg = 0; Arg < Call.arg_size(); ++Arg) {
    Value *Passed = Call.getArgOperand(Arg);
    bool Matters =
        Entry.Choice ? Arg != Entry.Choice->Arg : is_contained(Used, Arg);
    if (!Matters || !Passed->getType()->isIntegerTy() ||
        Passed->getType()->getIntegerBitWidth() >=
            (isInt(Entry, Arg) ? 32 : 64))
      continue;
    if (Call.paramHasAttr(Arg, Attribute::SExt))
      Passed = B.CreateSExt(Passed, B.getInt32Ty());
    Call.setArgOperand(Arg, B.CreateZExt(Passed, B.getInt64Ty()));
    Call.removeParamAttr(Arg, Attribute::Range);
    if (Arg < Params.size())
      Params[Arg] = B.getInt64Ty();
  }
  Call.mutateFunctionType(FunctionType::get(
      Call.getType(), Params, Call.getFunctionType()->isVarArg()));
}

static void callStandIn(CallBase &Call, Value *Site) {
  IRBuilder<> B(&Call);
  B.CreateStore(Site, runtimeThreadLocal(B, abi::symbol::LibcSite));
  auto &Libc = *cast<Function>(Call.getCalledOperand());
  StringRef Name = GlobalValue::dropLLVMManglingEscape(Libc.getName());
  if (Call.doesNotThrow())
    Call.setDoesNotThrow();
  auto *StandIn = cast<Function>(
      Call.getModule()
          ->getOrInsertFunction((abi::symbol::StandInPrefix + Name).str(),
                                Call.getFunctionType())
          .getCallee());
  StandIn->setVisibility(GlobalValue::HiddenVisibility);
  Call.setCalledOperand(StandIn);
  clearGated(Call);
}

void confineLibcCall(CallBase &Call, SiteTable &Sites) {
  const LibcFunction *Entry = lookupLibc(Call);
  if (!Entry)
    return;
  auto Site = [&] {
    return Sites.siteOf(Call, abi::Access::Libc, trustOf(Call));
  };
  if (Entry->has(LibcFunction::StandIn))
    return callStandIn(Call, Site());

  if (Entry->Choice || Entry->find(LibcEffect::Writes))
    widenArguments(Call, *Entry);
  SmallVector<Value *> Args(Call.args());
  IRBuilder<> B(&Call);
  if (Entry->Choice) {
    Value *IsChecked = checkLibcChoice(B, *Entry->Choice, Args, Site());
    if (isGated(Call))
      bypassGateIf(Call, IsChecked);
    return;
  }
  if (!Entry->Uses.empty()) {
    Value *Stream = B.CreateLoad(
        B.getPtrTy(),
        Call.getModule()->getOrInsertGlobal(Entry->Uses, B.getPtrTy()));
    checkLibcEffect(Call, {LibcEffect::Stream, 0, LibcEffect::Shape::Itself},
                    Stream, Site());
  }
  for (const LibcEffect &Effect : Entry->Effects)
    if (Trust Pointer = trustOf(Call, Effect.Arg); Pointer != Trust::Trusted)
      checkLibcEffect(Call, Effect, Args,
                      Sites.siteOf(Call, abi::Access::Libc, Pointer));
  if (const LibcEffect *Callback = Entry->find(LibcEffect::Calls);
      Callback && isGated(Call)) {
    B.SetInsertPoint(&Call);
    bypassGateIf(Call, isConfined(B, asPointer(B, Args[Callback->Arg])));
  }
}

} // namespace stockade
