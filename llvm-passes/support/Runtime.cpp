#include "support/Runtime.h"

#include "support/Emit.h"
#include "support/Options.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

static constexpr StringLiteral SeparateFlag = "stockade.separate";

void setSeparatelyCompiled(Module &M) {
  M.setModuleFlag(Module::Max, SeparateFlag, 1);
}

bool isSeparatelyCompiled(const Module &M) {
  return M.getModuleFlag(SeparateFlag) != nullptr;
}

Function *runtimeFunction(Module &M, const Twine &Name, FunctionType *Type) {
  auto *F = cast<Function>(M.getOrInsertFunction(Name.str(), Type).getCallee());
  F->setVisibility(GlobalValue::HiddenVisibility);
  return F;
}

static Module &moduleOf(IRBuilderBase &B) {
  return *B.GetInsertBlock()->getModule();
}

CallInst *callRuntime(IRBuilderBase &B, const Twine &Name, Type *Result,
                      ArrayRef<Value *> Args, CallingConv::ID Convention) {
  auto Params = map_to_vector(Args, [](Value *Arg) { return Arg->getType(); });
  auto *Type = FunctionType::get(Result, Params, /*isVarArg=*/false);
  Function *F = runtimeFunction(moduleOf(B), Name, Type);
  F->setCallingConv(Convention);
  F->setDoesNotThrow();
  CallInst *Call = B.CreateCall(Type, F, Args);
  Call->setCallingConv(Convention);
  return Call;
}

static GlobalVariable *runtimeVariable(IRBuilderBase &B, StringRef Name,
                                       Type *Ty) {
  GlobalVariable *Variable = moduleOf(B).getOrInsertGlobal(Name, Ty);
  Variable->setVisibility(GlobalValue::HiddenVisibility);
  Variable->setAlignment(Align(8));
  return Variable;
}

StringRef shortName(StringRef Name) {
  Name.consume_front(abi::symbol::Prefix);
  return Name;
}

Value *runtimeThreadLocal(IRBuilderBase &B, StringRef Name) {
  GlobalVariable *Variable = runtimeVariable(B, Name, B.getPtrTy());
  Variable->setThreadLocalMode(isSeparatelyCompiled(moduleOf(B)) ||
                                       Options::get().IsLibrary
                                   ? GlobalValue::LocalDynamicTLSModel
                                   : GlobalValue::LocalExecTLSModel);
  return B.CreateThreadLocalAddress(Variable);
}

Value *loadSetting(IRBuilderBase &B, StringRef Name) {
  // If this were marked as invariant, the back end would spend registers on
  // keeping it, or results of it, across calls and loops.
  return B.CreateLoad(B.getInt64Ty(), runtimeVariable(B, Name, B.getInt64Ty()),
                      shortName(Name));
}

static Value *offsetInRegion(IRBuilderBase &B, Value *Address) {
  Value *Number = B.CreateBitOrPointerCast(Address, B.getInt64Ty());
  return B.CreateSub(Number, loadSetting(B, abi::symbol::RegionBase));
}

CallInst *callToReport(IRBuilderBase &B, StringRef Name, ArrayRef<Value *> Args,
                       CallingConv::ID Convention) {
  CallInst *Call = callRuntime(B, Name, B.getVoidTy(), Args, Convention);
  Call->addFnAttr(Attribute::Cold);
  Call->setOnlyAccessesInaccessibleMemory();
  for (Use &Arg : Call->args())
    if (Arg->getType()->isPointerTy())
      Call->addParamAttr(
          Arg.getOperandNo(),
          Attribute::getWithCaptureInfo(B.getContext(), CaptureInfo::none()));
  return Call;
}

void refuseUnless(IRBuilderBase &B, Value *Holds, StringRef Name,
                  ArrayRef<Value *> Args) {
  Instruction &Next = *B.GetInsertPoint();
  DebugLoc Location = B.getCurrentDebugLocation();
  enterColdPath(B, Holds);
  CallInst *Refusal = callToReport(B, Name, Args);
  // The optimiser can then learn from the test.
  if (Options::get().Aborts)
    changeToUnreachable(Refusal->getNextNode());
  B.SetInsertPoint(&Next);
  B.SetCurrentDebugLocation(Location);
}

void defineFlag(Module &M, StringRef Name) {
  Type *Byte = Type::getInt8Ty(M.getContext());
  GlobalVariable *Flag = M.getOrInsertGlobal(Name, Byte);
  if (Flag->hasInitializer())
    return;
  Flag->setInitializer(ConstantInt::get(Byte, 1));
  Flag->setConstant(true);
  // Several files of C may define it too.
  Flag->setLinkage(GlobalValue::WeakAnyLinkage);
  Flag->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, Flag);
}

bool usesDomains(const Module &M) {
  return any_of(M, [](const Function &F) {
    StringRef Name = F.getName();
    return !F.use_empty() && (Name.starts_with(abi::symbol::DomainPrefix) ||
                              Name.starts_with(abi::symbol::VaultPrefix));
  });
}

StringRef freeChecker(Trust Pointer) {
  if (Pointer == Trust::Entitled)
    return abi::symbol::CheckEntitledFree;
  return Pointer == Trust::Suspect ? abi::symbol::CheckSuspectFree
                                   : abi::symbol::CheckFree;
}

Region::Region(const Module &M, Trust Pointer)
    : SizeSymbol(abi::symbol::RegionSize) {
  if (Pointer == Trust::Entitled)
    SizeSymbol = abi::symbol::EntitledRangeSize;
  else if (Pointer == Trust::Suspect)
    SizeSymbol = abi::symbol::SuspectRangeSize;
  else if (!isSeparatelyCompiled(M))
    KnownSize = Options::get().RegionSize;
}

Value *Region::size(IRBuilderBase &B) const {
  return KnownSize ? B.getInt64(*KnownSize) : loadSetting(B, SizeSymbol);
}

/// A size does not fit in an instruction, and would take up a register.
static Value *isBelow(IRBuilderBase &B, Value *Number, Value *Size) {
  if (auto *Known = dyn_cast<ConstantInt>(Size))
    return B.CreateIsNull(B.CreateLShr(Number, Known->getValue().logBase2()));
  return B.CreateICmpULT(Number, Size);
}

Value *inSameSlot(IRBuilderBase &B, Value *Left, Value *Right) {
  // A slot starts at a multiple of its size.
  Left = B.CreateBitOrPointerCast(Left, B.getInt64Ty());
  Right = B.CreateBitOrPointerCast(Right, B.getInt64Ty());
  Value *Differences = B.CreateXor(Left, Right);
  return isBelow(B, Differences,
                 isSeparatelyCompiled(moduleOf(B))
                     ? loadSetting(B, abi::symbol::SlotSize)
                     : B.getInt64(Options::get().SlotSize));
}

Value *Region::contains(IRBuilderBase &B, Value *Address) const {
  Value *Offset = offsetInRegion(B, Address);
  return isBelow(B, Offset, size(B));
}

Value *Region::contains(IRBuilderBase &B, Value *Address, Value *Length) const {
  // No value is greater than the bits of all three, so one comparison bounds
  // them, and two that are below the size cannot wrap when added.
  Value *Offset = offsetInRegion(B, Address);
  Value *End = B.CreateAdd(Offset, Length);
  Value *AllBits = B.CreateOr({Offset, Length, End});
  return isBelow(B, AllBits, size(B));
}

Value *Region::hasRoom(IRBuilderBase &B, Value *Address, uint64_t Bytes) const {
  Value *Offset = offsetInRegion(B, Address);
  Value *End = KnownSize ? B.getInt64(*KnownSize - std::min(*KnownSize, Bytes))
                         : B.CreateBinaryIntrinsic(Intrinsic::usub_sat, size(B),
                                                   B.getInt64(Bytes));
  return B.CreateICmpULT(Offset, End);
}

Value *Region::maskedOffset(IRBuilderBase &B, Value *Address) const {
  // The base is a multiple of the size.
  Value *Number = B.CreatePtrToInt(Address, B.getInt64Ty());
  return B.CreateAnd(Number, B.CreateSub(size(B), B.getInt64(1)));
}

Value *Region::mask(IRBuilderBase &B, Value *Address) const {
  Value *Offset = maskedOffset(B, Address);
  return B.CreateIntToPtr(
      B.CreateAdd(Offset, loadSetting(B, abi::symbol::RegionBase)),
      B.getPtrTy());
}

} // namespace stockade
