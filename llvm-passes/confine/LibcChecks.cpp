#include "confine/LibcChecks.h"

#include "support/Emit.h"
#include "support/LibcEffects.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <cstdarg>
#include <sys/socket.h>

using namespace llvm;

namespace stockade {

using Extent = LibcWrite::Extent;

namespace {
class LibcChecker {
public:
  LibcChecker(CallBase &Call, const LibcFunction &Effects, Value *Site)
      : Call(Call), Effects(Effects), Site(Site), B(&Call) {}

  void check(const LibcWrite &Written);

private:
  Value *pointer(unsigned Arg);
  Value *count(Value *Number);
  Value *count(unsigned Arg) { return count(Call.getArgOperand(Arg)); }
  Value *callLibc(StringRef Name, Type *Result, ArrayRef<Value *> Args,
                  ArrayRef<Value *> Variadic = {});
  Value *stringLength(Value *String);
  Value *formattedLength(unsigned Format);
  Value *length(const LibcWrite &Written);
  void onlyIf(Value *Condition);
  void checkMessage(Value *Header, uint64_t Size);

  CallBase &Call;
  const LibcFunction &Effects;
  Value *Site;
  IRBuilder<> B;
};
} // namespace

Value *LibcChecker::pointer(unsigned Arg) {
  Value *Passed = Call.getArgOperand(Arg);
  return Passed->getType()->isPointerTy()
             ? Passed
             : B.CreateIntToPtr(Passed, B.getPtrTy());
}

/// A negative `int` is refused by the callee, which then writes nothing.
Value *LibcChecker::count(Value *Number) {
  Type *Ty = Number->getType();
  if (Ty->isPointerTy())
    return B.CreatePtrToInt(Number, B.getInt64Ty());
  if (Ty->isIntegerTy(32))
    Number = B.CreateBinaryIntrinsic(Intrinsic::smax, Number, B.getInt32(0));
  return B.CreateZExtOrTrunc(Number, B.getInt64Ty());
}

Value *LibcChecker::callLibc(StringRef Name, Type *Result,
                             ArrayRef<Value *> Args,
                             ArrayRef<Value *> Variadic) {
  auto Params = map_to_vector(Args, [](Value *Arg) { return Arg->getType(); });
  SmallVector<Value *> All(Args);
  append_range(All, Variadic);
  return B.CreateCall(
      Call.getModule()->getOrInsertFunction(
          Name, FunctionType::get(Result, Params, Name == "snprintf")),
      All);
}

Value *LibcChecker::stringLength(Value *String) {
  return callLibc("strlen", B.getInt64Ty(), {String});
}

/// Formats once without a buffer, to learn the length.
Value *LibcChecker::formattedLength(unsigned Format) {
  SmallVector<Value *> Args = {ConstantPointerNull::get(B.getPtrTy()),
                               B.getInt64(0), pointer(Format)};
  if (Effects.TakesVaList) {
    IRBuilder<> Entry(&Call.getFunction()->getEntryBlock().front());
    AllocaInst *Copy =
        Entry.CreateAlloca(ArrayType::get(B.getInt64Ty(), sizeof(va_list) / 8));
    B.CreateIntrinsic(Intrinsic::vacopy, {B.getPtrTy()},
                      {Copy, pointer(Call.arg_size() - 1)});
    Args.push_back(Copy);
    return count(callLibc("vsnprintf", B.getInt32Ty(), Args));
  }
  SmallVector<Value *> Values(drop_begin(Call.args(), Format + 1));
  return count(callLibc("snprintf", B.getInt32Ty(), Args, Values));
}

Value *LibcChecker::length(const LibcWrite &Written) {
  unsigned Operand = Written.Operand;
  auto Terminated = [&](Value *Length) {
    return B.CreateAdd(Length, B.getInt64(1));
  };
  auto Appended = [&](Value *Length) {
    return Terminated(B.CreateAdd(Length, stringLength(pointer(Written.Arg))));
  };
  switch (Written.Size) {
  case Extent::Constant:
    return B.getInt64(Written.Bytes);
  case Extent::Argument:
    return saturatingProduct(B, count(Operand), B.getInt64(Written.Bytes));
  case Extent::Product: {
    Value *Size = count(Operand);
    return saturatingProduct(B, Size, count(Operand + 1));
  }
  case Extent::Pointee:
    onlyIf(B.CreateIsNotNull(pointer(Operand)));
    return count(
        B.CreateAlignedLoad(B.getInt32Ty(), pointer(Operand), Align(1)));
  case Extent::DescriptorSet:
    return B.CreateShl(
        B.CreateLShr(B.CreateAdd(count(Operand), B.getInt64(63)), 6), 3);
  case Extent::String:
    return Terminated(stringLength(pointer(Operand)));
  case Extent::AppendedString:
    return Appended(stringLength(pointer(Operand)));
  case Extent::BoundedAppend:
    return Appended(callLibc("strnlen", B.getInt64Ty(),
                             {pointer(Operand), count(Operand + 1)}));
  case Extent::Formatted:
    return Terminated(formattedLength(Operand));
  case Extent::Iovec:
  case Extent::Msghdr:
  case Extent::Mmsghdr:
    break;
  }
  llvm_unreachable("an indirect write has no single length");
}

/// Makes what is emitted from now on conditional.
void LibcChecker::onlyIf(Value *Condition) {
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(Condition, B.GetInsertPoint(), false));
}

void LibcChecker::checkMessage(Value *Header, uint64_t Size) {
  CheckCall::create(B, Header, B.getInt64(Size), Site);
  callRuntime(B, "check_msghdr", B.getVoidTy(), {Header, Site});
}

void LibcChecker::check(const LibcWrite &Written) {
  Value *Target = pointer(Written.Arg);
  if (isa<ConstantPointerNull>(Target))
    return;
  if (!isa<AllocaInst, GlobalVariable>(Target->stripInBoundsConstantOffsets()))
    onlyIf(B.CreateIsNotNull(Target));

  if (Written.Size == Extent::Iovec) {
    callRuntime(B, "check_iovec", B.getVoidTy(),
                {Target, count(Written.Operand), Site});
  } else if (Written.Size == Extent::Msghdr) {
    checkMessage(Target, sizeof(msghdr));
  } else if (Written.Size == Extent::Mmsghdr) {
    Value *Count =
        B.CreateZExt(B.CreateZExtOrTrunc(Call.getArgOperand(Written.Operand),
                                         B.getInt32Ty()),
                     B.getInt64Ty());
    onlyIf(B.CreateIsNotNull(Count));
    auto [Body, Index] =
        SplitBlockAndInsertSimpleForLoop(Count, B.GetInsertPoint());
    B.SetInsertPoint(Body);
    checkMessage(
        B.CreatePtrAdd(Target, B.CreateMul(Index, B.getInt64(sizeof(mmsghdr)))),
        sizeof(mmsghdr));
  } else {
    Value *Length = length(Written);
    CheckCall::create(B, Target, Length, Site);
  }
}

void checkLibcWrite(CallBase &Call, const LibcFunction &Effects,
                    const LibcWrite &Written, Value *Site) {
  LibcChecker(Call, Effects, Site).check(Written);
}

} // namespace stockade
