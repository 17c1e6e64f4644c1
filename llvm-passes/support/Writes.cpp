#include "support/Writes.h"

#include "abi/Abi.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

#include <optional>

using namespace llvm;

namespace stockade {

using enum Write::Shape;

static constexpr uint64_t VaListSize = 24;
/// The XSAVE area with every component up to AMX and APX enabled.
static constexpr uint64_t LargestXsaveArea = 11008;

static uint64_t storeSize(const Instruction &I, Type *Ty) {
  return I.getDataLayout().getTypeStoreSize(Ty).getFixedValue();
}

static Write fixed(Use &Pointer, uint64_t Size,
                   abi::Access Kind = abi::Access::Write) {
  return {.Pointer = &Pointer, .Form = Fixed, .Size = Size, .Kind = Kind};
}

/// A write of the lanes of argument \p Data that argument \p Mask selects.
static Write lanes(IntrinsicInst &Call, Write::Shape Form, unsigned Pointer,
                   unsigned Data, unsigned Mask) {
  auto *Vector = cast<FixedVectorType>(Call.getArgOperand(Data)->getType());
  return {.Pointer = &Call.getArgOperandUse(Pointer),
          .Form = Form,
          .Size = storeSize(Call, Vector->getElementType()),
          .Mask = Call.getArgOperand(Mask),
          .Lanes = Vector->getNumElements()};
}

static Write x86Scatter(IntrinsicInst &Call) {
  Write Result = lanes(Call, Scattered, 0, 3, 1);
  Result.Index = Call.getArgOperand(2);
  Result.Scale = cast<ConstantInt>(Call.getArgOperand(4))->getZExtValue();
  Result.Lanes = std::min(
      Result.Lanes,
      cast<FixedVectorType>(Result.Index->getType())->getNumElements());
  return Result;
}

/// The names end in the letters of the source and destination lane, then
/// `.mem.` and the width.
static Write x86NarrowingStore(IntrinsicInst &Call, StringRef Name) {
  Write Result = lanes(Call, Masked, 0, 1, 2);
  char Lane = Name[Name.find(".mem.") - 1];
  Result.Size = uint64_t{1} << StringRef("bwd").find(Lane);
  return Result;
}

static std::optional<Write> x86Write(IntrinsicInst &Call, StringRef Name) {
  if (Name.contains(".maskstore."))
    return lanes(Call, Masked, 0, 2, 1);
  if (Name == "sse2.maskmov.dqu")
    return lanes(Call, Masked, 2, 0, 1);
  if (Name.starts_with("avx512.mask.pmov") && Name.contains(".mem."))
    return x86NarrowingStore(Call, Name);
  if (Name.starts_with("avx512.") && Name.contains(".scatter"))
    return x86Scatter(Call);
  if (Name == "mmx.maskmovq")
    return fixed(Call.getArgOperandUse(2), 8);

  uint64_t Size = StringSwitch<uint64_t>(Name)
                      .Cases({"sse.stmxcsr", "directstore32"}, 4)
                      .Cases({"mmx.movnt.dq", "directstore64"}, 8)
                      .Cases({"movdir64b", "sttilecfg"}, 64)
                      .StartsWith("fxsave", 512)
                      .StartsWith("xsave", LargestXsaveArea)
                      .Default(0);
  if (Size == 0)
    return std::nullopt;
  return fixed(Call.getArgOperandUse(0), Size);
}

/// Intrinsics that LLVM models as writes only to keep them in order.
static bool changesNoMemory(const IntrinsicInst &Call, StringRef Name) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::clear_cache:
  case Intrinsic::eh_return_i64:
  case Intrinsic::eh_sjlj_longjmp:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::prefetch:
  case Intrinsic::stackrestore:
  case Intrinsic::vaend:
    return true;
  default:
    break;
  }
  static constexpr StringLiteral X86Readers[] = {
      "cldemote",        "clflushopt",      "clwb",        "fxrstor",
      "ldtilecfg",       "monitorx",        "sse.ldmxcsr", "sse2.clflush",
      "sse3.monitor",    "tileload",        "umonitor",    "xrstor",
      "avx512.gatherpf", "avx512.scatterpf"};
  return Call.isAssumeLikeIntrinsic() ||
         (Name.consume_front("llvm.x86.") &&
          any_of(X86Readers, [Name](StringRef Reader) {
            return Name.starts_with(Reader);
          }));
}

static std::optional<Write> knownWrite(IntrinsicInst &Call, StringRef Name) {
  if (auto *Copy = dyn_cast<AnyMemIntrinsic>(&Call))
    return Write{.Pointer = &Copy->getRawDestUse(),
                 .Form = Counted,
                 .Size = 1,
                 .Kind = abi::Access::Copy,
                 .Count = Copy->getLength()};

  switch (Call.getIntrinsicID()) {
  case Intrinsic::experimental_memset_pattern:
    return Write{.Pointer = &Call.getArgOperandUse(0),
                 .Form = Counted,
                 .Size = Call.getDataLayout().getTypeAllocSize(
                     Call.getArgOperand(1)->getType()),
                 .Kind = abi::Access::Copy,
                 .Count = Call.getArgOperand(2)};
  case Intrinsic::masked_store:
    return lanes(Call, Masked, 1, 0, 2);
  case Intrinsic::masked_compressstore:
    return lanes(Call, Compressed, 1, 0, 2);
  case Intrinsic::masked_scatter:
    return lanes(Call, Scattered, 1, 0, 2);
  case Intrinsic::vastart:
  case Intrinsic::vacopy:
    return fixed(Call.getArgOperandUse(0), VaListSize);
  case Intrinsic::eh_sjlj_setjmp:
    return fixed(Call.getArgOperandUse(0), 5 * sizeof(uint64_t));
  default:
    break;
  }
  if (Name.consume_front("llvm.x86."))
    return x86Write(Call, Name);
  return std::nullopt;
}

static SmallVector<Write, 1> intrinsicWrites(IntrinsicInst &Call) {
  StringRef Name = Call.getCalledFunction()->getName();
  if (changesNoMemory(Call, Name))
    return {};
  if (std::optional<Write> Known = knownWrite(Call, Name))
    return {*Known};

  SmallVector<Write, 1> Result;
  if (!isModSet(Call.getMemoryEffects().getModRef(IRMemLocation::ArgMem)))
    return Result;
  for (Use &Arg : Call.args())
    if (Arg->getType()->isPtrOrPtrVectorTy() &&
        !Call.onlyReadsMemory(Arg.getOperandNo()))
      Result.push_back({.Pointer = &Arg, .Form = Unknown});
  return Result;
}

static SmallVector<Write, 1> declaredOutputs(CallBase &Call) {
  SmallVector<Write, 1> Result;
  unsigned Arg = 0;
  for (const InlineAsm::ConstraintInfo &Operand :
       cast<InlineAsm>(Call.getCalledOperand())->ParseConstraints()) {
    if (Operand.Type == InlineAsm::isOutput && Operand.isIndirect) {
      Type *Output = Call.getParamElementType(Arg);
      Result.push_back(fixed(Call.getArgOperandUse(Arg),
                             Output->isSized() ? storeSize(Call, Output) : 1));
    }
    Arg += Operand.hasArg();
  }
  return Result;
}

SmallVector<Write, 1> writesOf(Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return {
        fixed(I.getOperandUse(StoreInst::getPointerOperandIndex()),
              storeSize(I, Store->getValueOperand()->getType()),
              Store->isAtomic() ? abi::Access::Atomic : abi::Access::Write)};
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(I))
    return {fixed(I.getOperandUse(0), storeSize(I, I.getOperand(1)->getType()),
                  abi::Access::Atomic)};
  if (isa<VAArgInst>(I))
    return {fixed(I.getOperandUse(0), VaListSize)};
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return intrinsicWrites(*Call);
  if (auto *Call = dyn_cast<CallBase>(&I); Call && Call->isInlineAsm())
    return declaredOutputs(*Call);
  return {};
}

} // namespace stockade
