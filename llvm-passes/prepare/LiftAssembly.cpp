// Turns the assembly that Rust programs contain without their authors' knowing
// into operations that the later passes understand and confine.

#include "abi/Abi.h"
#include "assembly/Template.h"
#include "marks/Marks.h"
#include "prepare/Passes.h"
#include "support/Annotations.h"
#include "support/Frames.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/InstSimplifyFolder.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/Regex.h"

#include <sys/syscall.h>

using namespace llvm;

namespace stockade {

namespace {
/// Each `lift` method emits a replacement and returns true, if the assembly has
/// its form.
class Lifter {
public:
  explicit Lifter(CallInst &Call)
      : Call(Call), Text(assemblyOf(Call)->getAsmString().trim()),
        Operands(operandsOf(Call)),
        B(Call.getContext(), InstSimplifyFolder(Call.getDataLayout())) {
    B.SetInsertPoint(&Call);
  }

  bool liftSystemCall();
  bool liftStore();
  bool liftBitUpdate();

private:
  Value *inRegister(StringRef Register) const;
  const AssemblyOperand *operand(StringRef Number) const;
  Value *numbered(StringRef Number) const;
  Value *untrusted(Value *Address);
  void storeSelected(Value *Data, Value *Address, Value *Mask, unsigned Lanes,
                     unsigned LaneBits);

  CallInst &Call;
  StringRef Text;
  SmallVector<AssemblyOperand> Operands;
  IRBuilder<InstSimplifyFolder> B;
};
} // namespace

/// What the assembly is given in \p Register, if anything.
Value *Lifter::inRegister(StringRef Register) const {
  for (const AssemblyOperand &Each : Operands) {
    StringRef Code = Each.Constraint.Codes.front();
    if (size_t Tied = 0; !Code.getAsInteger(10, Tied))
      Code = Operands[Tied].Constraint.Codes.front();
    if (Each.Passed && Code == Register)
      return Each.Passed;
  }
  return nullptr;
}

const AssemblyOperand *Lifter::operand(StringRef Number) const {
  size_t Index = 0;
  return Number.getAsInteger(10, Index) || Index >= Operands.size()
             ? nullptr
             : &Operands[Index];
}

Value *Lifter::numbered(StringRef Number) const {
  const AssemblyOperand *Found = operand(Number);
  return Found ? Found->Passed : nullptr;
}

/// A call of std's intrinsic has marked its pointer, but nothing marks the
/// operands of a crate's own `asm!`.
Value *Lifter::untrusted(Value *Address) {
  Attribute Crate =
      Call.getFunction()->getFnAttribute(abi::attribute::DefiningCrate);
  if (!Crate.isValid() && userFrame(Call) != Call.getDebugLoc().get())
    return Address;
  IRBuilder<> Marker(&Call);
  return createMark(Marker,
                    {MarkKind::Untrusted,
                     Crate.isValid() ? Crate.getValueAsString() : "core"},
                    Address);
}

static Value *convert(IRBuilderBase &B, Value *Word, Type *To) {
  if (Word->getType()->isIntegerTy() && To->isIntegerTy())
    return B.CreateZExtOrTrunc(Word, To);
  return B.CreateBitOrPointerCast(Word, To);
}

/// These return on another stack, or on one that another process has used.
static bool needsItsOwnFrame(Value *Number) {
  auto *Known = dyn_cast<ConstantInt>(Number);
  return Known && is_contained<uint64_t>(
                      {SYS_clone, SYS_clone3, SYS_vfork, SYS_rt_sigreturn},
                      Known->getZExtValue());
}

bool Lifter::liftSystemCall() {
  auto IsWordInRegister = [](const AssemblyOperand &Each) {
    return Each.Held->isIntOrPtrTy() && !Each.Constraint.isIndirect;
  };
  if (Text != "syscall" || !all_of(Operands, IsWordInRegister) ||
      !inRegister("{ax}"))
    return false;
  Type *Word = B.getInt64Ty();
  SmallVector<Value *> Arguments{convert(B, inRegister("{ax}"), Word)};
  if (needsItsOwnFrame(Arguments.front()))
    return false;
  for (StringRef Register : {"{di}", "{si}", "{dx}", "{r10}", "{r8}", "{r9}"}) {
    Value *Given = inRegister(Register);
    if (!Given || Given->getType()->isIntegerTy())
      Given = Given ? convert(B, Given, Word) : B.getInt64(0);
    Arguments.push_back(Given);
  }
  CallInst *Lifted = B.CreateCall(
      runtimeFunction(*Call.getModule(), abi::symbol::RawSyscall,
                      FunctionType::get(Word, Word, /*isVarArg=*/true)),
      Arguments);
  Lifted->setDoesNotThrow();
  // Inlining has lost track of the crate that wrote it, so none vouches for it.
  Lifted->addFnAttr(Attribute::get(B.getContext(), abi::attribute::Caller));
  if (Call.onlyReadsMemory() || Call.onlyAccessesInaccessibleMemory() ||
      !isModSet(Call.getMemoryEffects().getModRef(IRMemLocation::Other)))
    Lifted->addFnAttr(Attribute::get(B.getContext(), ReadOnlyAttr));

  if (Call.getType()->isVoidTy())
    return true;
  Value *Result = PoisonValue::get(Call.getType());
  for (auto [Index, Output] : enumerate(Operands)) {
    if (Output.Passed)
      continue;
    // The kernel keeps or clobbers every register but the result's.
    StringRef Register = Output.Constraint.Codes.front();
    Value *Left = Register == "{ax}" ? Lifted : inRegister(Register);
    Left = Left ? convert(B, Left, Output.Held)
                : Constant::getNullValue(Output.Held);
    Result = Call.getType()->isStructTy()
                 ? B.CreateInsertValue(Result, Left, Index)
                 : Left;
  }
  Call.replaceAllUsesWith(Result);
  return true;
}

/// Stores those of the first \p Lanes of \p Data that \p Mask selects.
void Lifter::storeSelected(Value *Data, Value *Address, Value *Mask,
                           unsigned Lanes, unsigned LaneBits) {
  auto LowBits = [&](Value *Of, Type *Lane) {
    Type *Whole = B.getIntNTy(Of->getType()->getPrimitiveSizeInBits());
    Value *Low =
        B.CreateZExtOrTrunc(B.CreateBitCast(Of, Whole),
                            B.getIntNTy(Lanes * Lane->getIntegerBitWidth()));
    return B.CreateBitCast(Low, FixedVectorType::get(Lane, Lanes));
  };
  Value *Selected = LowBits(Data, B.getIntNTy(LaneBits));
  B.CreateMaskedStore(Selected, Address, Align(), LowBits(Mask, B.getInt1Ty()));
}

bool Lifter::liftStore() {
  static const Regex Form(
      R"(^(v?mov[a-z0-9]+) \[\$\{([0-9]+):q\}\])"
      R"((\{\$\{([0-9]+)\}\})?, ?\$\{([0-9]+):([kqxtg])\}$)");
  SmallVector<StringRef> Parts;
  if (!Call.getType()->isVoidTy() || !Form.match(Text, &Parts))
    return false;
  StringRef Mnemonic = Parts[1], Width = Parts[6];
  Value *Address = numbered(Parts[2]), *Data = numbered(Parts[5]);
  if (!Address || !Data || !Address->getType()->isPointerTy())
    return false;
  unsigned Bytes = StringSwitch<unsigned>(Mnemonic)
                       .Case("vmovsh", 2)
                       .Cases({"movntss", "vmovss"}, 4)
                       .Cases({"movntsd", "vmovsd"}, 8)
                       .Default(4U << StringRef("kqxtg").find(Width));

  if (Value *Mask = numbered(Parts[4])) {
    unsigned LaneBytes = StringSwitch<unsigned>(Mnemonic)
                             .Cases({"vmovsh", "vmovss", "vmovsd"}, Bytes)
                             .Case("vmovdqu16", 2)
                             .Default(0);
    if (LaneBytes)
      storeSelected(Data, untrusted(Address), Mask, Bytes / LaneBytes,
                    8 * LaneBytes);
    return LaneBytes != 0;
  }
  if (!Mnemonic.contains("movnt"))
    return false;
  // LLVM's own streaming stores are not ordered by fences as these are, so the
  // instruction stays, with its destination as a declared output.
  auto *Signature = FunctionType::get(
      B.getVoidTy(), {Address->getType(), Data->getType()}, false);
  CallInst *Declared = B.CreateCall(
      InlineAsm::get(Signature, (Mnemonic + " ${1:" + Width + "}, $0").str(),
                     "=*m," + operand(Parts[5])->Constraint.Codes.front(),
                     /*hasSideEffects=*/true),
      {untrusted(Address), Data});
  Declared->addParamAttr(0,
                         Attribute::get(B.getContext(), Attribute::ElementType,
                                        ArrayType::get(B.getInt8Ty(), Bytes)));
  Declared->setDoesNotThrow();
  return true;
}

/// `_bittestandset` and its kin, whose bit may lie any distance away.
bool Lifter::liftBitUpdate() {
  static const Regex Form(R"(^bt([src])[lq] \$\{([0-9]+):[kq]\}, )"
                          R"(\(\$\{([0-9]+):q\}\)[[:space:]]+setc \$\{0\}$)");
  SmallVector<StringRef> Parts;
  if (!Call.getType()->isIntegerTy(8) || !Form.match(Text, &Parts))
    return false;
  Value *Number = numbered(Parts[2]), *Base = numbered(Parts[3]);
  if (!Number || !Base || !Number->getType()->isIntegerTy() ||
      !Base->getType()->isPointerTy())
    return false;
  Value *Address = B.CreatePtrAdd(
      untrusted(Base), B.CreateSExt(B.CreateAShr(Number, 3), B.getInt64Ty()));
  Value *Bit = B.CreateShl(
      B.getInt8(1), B.CreateTrunc(B.CreateAnd(Number, 7), B.getInt8Ty()));
  Value *Old = B.CreateLoad(B.getInt8Ty(), Address);
  Value *Cleared = B.CreateAnd(Old, B.CreateNot(Bit));
  B.CreateStore(Parts[1] == "c"   ? B.CreateXor(Old, Bit)
                : Parts[1] == "s" ? B.CreateOr(Old, Bit)
                                  : Cleared,
                Address);
  Call.replaceAllUsesWith(
      B.CreateZExt(B.CreateICmpNE(Old, Cleared), Call.getType()));
  return true;
}

static void liftAssembly(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    if (!Call->isInlineAsm())
      continue;
    Lifter Next(*Call);
    if (Next.liftSystemCall() || Next.liftStore() || Next.liftBitUpdate())
      Call->eraseFromParent();
  }
}

PreservedAnalyses LiftAssemblyPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (!F.hasFnAttribute(InAllocatorAttr))
      liftAssembly(F);
  return PreservedAnalyses::none();
}

} // namespace stockade
