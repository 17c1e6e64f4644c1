#include "support/Markers.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static Function *declareMarker(Module &M, StringRef Name,
                               ArrayRef<Type *> Params, CaptureInfo Captures) {
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  LLVMContext &Ctx = M.getContext();
  Function *F = Function::Create(
      FunctionType::get(Type::getVoidTy(Ctx), Params, /*isVarArg=*/false),
      GlobalValue::ExternalLinkage, Name, M);
  F->setOnlyAccessesInaccessibleMemory();
  F->setDoesNotThrow();
  F->setDoesNotFreeMemory();
  F->setNoSync();
  F->addFnAttr(Attribute::NoCallback);
  // The inliner would otherwise charge for a real call.
  F->addFnAttr("call-inline-cost", "5");
  F->addParamAttr(0, Attribute::ReadNone);
  F->addParamAttr(0, Attribute::getWithCaptureInfo(Ctx, Captures));
  return F;
}

static bool calls(const Value *V, StringRef Name) {
  const auto *Call = dyn_cast<CallInst>(V);
  return Call && Call->getCalledFunction() &&
         Call->getCalledFunction()->getName() == Name;
}

CheckCall *CheckCall::create(IRBuilderBase &B, Value *Address, Value *Length,
                             Value *Site) {
  Function *F = declareMarker(*B.GetInsertBlock()->getModule(), Name,
                              {B.getPtrTy(), B.getInt64Ty(), B.getPtrTy()},
                              CaptureInfo::none());
  return cast<CheckCall>(B.CreateCall(F, {Address, Length, Site}));
}

bool CheckCall::classof(const Value *V) { return calls(V, Name); }

RedirectCall *RedirectCall::create(IRBuilderBase &B, Value *Address,
                                   uint64_t Length) {
  FunctionCallee Marker = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      Name, B.getPtrTy(), B.getPtrTy(), B.getInt64Ty());
  auto *F = cast<Function>(Marker.getCallee());
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setSpeculatable();
  F->addFnAttr("call-inline-cost", "5");
  return cast<RedirectCall>(B.CreateCall(F, {Address, B.getInt64(Length)}));
}

bool RedirectCall::classof(const Value *V) { return calls(V, Name); }

SlotTag *SlotTag::create(AllocaInst &Slot) {
  Function *F = declareMarker(*Slot.getModule(), Name, {Slot.getType()},
                              CaptureInfo::all());
  F->setWillReturn();
  F->addFnAttr(Attribute::NoMerge);
  BasicBlock::iterator After = Slot.getIterator();
  while (isa<AllocaInst>(After))
    ++After;
  return cast<SlotTag>(CallInst::Create(F, {&Slot}, "", After));
}

bool SlotTag::classof(const Value *V) { return calls(V, Name); }

} // namespace stockade
