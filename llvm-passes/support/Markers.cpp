#include "support/Markers.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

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

/// Looking a name up is slow, and most callees can be ruled out without it.
static bool calls(const Value *V, StringRef Name) {
  const auto *Call = dyn_cast<CallInst>(V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Callee->empty() && !Callee->isIntrinsic() &&
         Callee->getName() == Name;
}

bool mayHaveMarkers(const Module &M) {
  return any_of(MarkerNames,
                [&](StringRef Name) { return M.getFunction(Name); });
}

/// The access is the last field of a site.
static StringRef checkFor(const Value *Site) {
  const auto *Record = dyn_cast<GlobalVariable>(Site);
  const auto *Fields = Record && Record->hasInitializer()
                           ? dyn_cast<ConstantStruct>(Record->getInitializer())
                           : nullptr;
  if (!Fields)
    return CheckCall::Name;
  uint64_t Access =
      cast<ConstantInt>(Fields->getOperand(Fields->getNumOperands() - 1))
          ->getZExtValue();
  if (Access & abi::EntitledAccess)
    return CheckCall::EntitledName;
  return Access & abi::SuspectAccess ? CheckCall::SuspectName : CheckCall::Name;
}

CheckCall *CheckCall::create(IRBuilderBase &B, Value *Address, Value *Length,
                             Value *Site) {
  Function *F = declareMarker(*B.GetInsertBlock()->getModule(), checkFor(Site),
                              {B.getPtrTy(), B.getInt64Ty(), B.getPtrTy()},
                              CaptureInfo::none());
  return cast<CheckCall>(B.CreateCall(F, {Address, Length, Site}));
}

bool CheckCall::classof(const Value *V) {
  return calls(V, Name) || calls(V, SuspectName) || calls(V, EntitledName);
}

Trust CheckCall::trust() const {
  if (calls(this, EntitledName))
    return Trust::Entitled;
  return calls(this, SuspectName) ? Trust::Suspect : Trust::Untrusted;
}

void TargetCheck::create(IRBuilderBase &B, Value *Target, Value *Tags,
                         bool HasCAbi, Value *Site) {
  Function *F =
      declareMarker(*B.GetInsertBlock()->getModule(), Name,
                    {B.getPtrTy(), B.getPtrTy(), B.getInt1Ty(), B.getPtrTy()},
                    CaptureInfo::none());
  B.CreateCall(F, {Target, Tags, B.getInt1(HasCAbi), Site});
}

bool TargetCheck::classof(const Value *V) { return calls(V, Name); }

/// Calls a marker that only computes a \p Result from its \p Args.
static CallInst *callPure(IRBuilderBase &B, StringRef Name, Type *Result,
                          ArrayRef<Value *> Args) {
  auto Params = map_to_vector(Args, [](Value *Arg) { return Arg->getType(); });
  FunctionCallee Marker = B.GetInsertBlock()->getModule()->getOrInsertFunction(
      Name, FunctionType::get(Result, Params, /*isVarArg=*/false));
  auto *F = cast<Function>(Marker.getCallee());
  F->setDoesNotAccessMemory();
  F->setDoesNotThrow();
  F->setWillReturn();
  F->setSpeculatable();
  F->addFnAttr("call-inline-cost", "5");
  return B.CreateCall(F, Args);
}

RedirectCall *RedirectCall::create(IRBuilderBase &B, Value *Address,
                                   uint64_t Length) {
  return cast<RedirectCall>(
      callPure(B, Name, B.getPtrTy(), {Address, B.getInt64(Length)}));
}

bool RedirectCall::classof(const Value *V) { return calls(V, Name); }

KeepCall *KeepCall::create(IRBuilderBase &B, Value *Pointer) {
  return cast<KeepCall>(callPure(B, Name, B.getPtrTy(), {Pointer}));
}

bool KeepCall::classof(const Value *V) { return calls(V, Name); }

StaysCall *StaysCall::create(IRBuilderBase &B, Value *Base, Value *Address) {
  return cast<StaysCall>(callPure(B, Name, B.getInt1Ty(), {Base, Address}));
}

bool StaysCall::classof(const Value *V) { return calls(V, Name); }

bool FitsCall::isUntested(const Value &Length) {
  const auto *Known = dyn_cast<ConstantInt>(&Length);
  return Known && Known->getValue().ule(abi::LongestUntested);
}

// A block's bounds cannot change while a pointer to it is good, so the answer
// counts as depending on nothing else.
FitsCall *FitsCall::create(IRBuilderBase &B, Value *Address, Value *Length) {
  CallInst *Call = callPure(B, Name, B.getInt1Ty(), {Address, Length});
  Call->getCalledFunction()->addParamAttr(
      0, Attribute::getWithCaptureInfo(B.getContext(), CaptureInfo::none()));
  return cast<FitsCall>(Call);
}

void FitsCall::waiveIf(Value *Holds) {
  IRBuilder<> B(this);
  setArgOperand(1, B.CreateSelect(Holds, B.getInt64(0), length()));
}

Value *FitsCall::takeWaiver() {
  using namespace PatternMatch;
  Value *Choice = nullptr;
  Value *Length = nullptr;
  if (match(length(), m_Select(m_Value(Choice), m_Value(Length), m_Zero())))
    Choice = IRBuilder<>(this).CreateNot(Choice);
  else if (!match(length(),
                  m_Select(m_Value(Choice), m_Zero(), m_Value(Length))))
    return nullptr;
  setArgOperand(1, Length);
  return Choice;
}

bool FitsCall::classof(const Value *V) { return calls(V, Name); }

SlotTag *SlotTag::create(AllocaInst &Slot, Mirror In) {
  Function *F = declareMarker(*Slot.getModule(), Names[static_cast<size_t>(In)],
                              {Slot.getType()}, CaptureInfo::all());
  F->setWillReturn();
  F->addFnAttr(Attribute::NoMerge);
  BasicBlock::iterator After = Slot.getIterator();
  while (isa<AllocaInst>(After))
    ++After;
  return cast<SlotTag>(CallInst::Create(F, {&Slot}, "", After));
}

bool isSafeLocal(const Value &Object) {
  return isa<AllocaInst>(Object) && none_of(Object.users(), IsaPred<SlotTag>);
}

bool SlotTag::classof(const Value *V) {
  return any_of(Names, [V](StringRef Name) { return calls(V, Name); });
}

Mirror SlotTag::mirror() const {
  return static_cast<Mirror>(find(Names, getCalledFunction()->getName()) -
                             Names.begin());
}

} // namespace stockade
