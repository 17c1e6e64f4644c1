#include "confine/LibcExtents.h"

#include "support/Emit.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/Module.h"

#include <fcntl.h>

using namespace llvm;

namespace stockade {

using Op = LibcStep::Op;

Value *asPointer(IRBuilderBase &B, Value *Word) {
  return Word->getType()->isPointerTy() ? Word
                                        : B.CreateIntToPtr(Word, B.getPtrTy());
}

Value *asNumber(IRBuilderBase &B, Value *Word) {
  return Word->getType()->isPointerTy()
             ? B.CreatePtrToInt(Word, B.getInt64Ty())
             : B.CreateZExtOrTrunc(Word, B.getInt64Ty());
}

/// \p Address, or in place of null that of a zero, which is an empty string
/// too.
static Value *readable(IRBuilderBase &B, Value *Address) {
  constexpr StringLiteral Name = "stockade.zero";
  Module &M = *B.GetInsertBlock()->getModule();
  GlobalVariable *Zero = M.getNamedGlobal(Name);
  if (!Zero)
    Zero = new GlobalVariable(M, B.getInt64Ty(), /*isConstant=*/true,
                              GlobalValue::PrivateLinkage, B.getInt64(0), Name);
  Address = asPointer(B, Address);
  return B.CreateSelect(B.CreateIsNull(Address), Zero, Address);
}

Value *loadOrZero(IRBuilderBase &B, Type *Ty, Value *Address) {
  // A correct caller leaves it uninitialised if libc will not read it.
  return B.CreateFreeze(
      B.CreateAlignedLoad(Ty, readable(B, Address), Align(1)));
}

static Value *callLibc(IRBuilderBase &B, StringRef Name, Type *Result,
                       ArrayRef<Value *> Args, bool IsVariadic = false) {
  auto Params = map_to_vector(Args, [](Value *Arg) { return Arg->getType(); });
  return B.CreateCall(B.GetInsertBlock()->getModule()->getOrInsertFunction(
                          Name, FunctionType::get(Result, Params, IsVariadic)),
                      Args);
}

/// A negative count is refused by the callee, which then writes nothing.
static Value *notNegative(IRBuilderBase &B, Value *Count) {
  Value *Zero = ConstantInt::get(Count->getType(), 0);
  return B.CreateSelect(B.CreateICmpSLT(Count, Zero), Zero, Count);
}

static Value *applyUnary(IRBuilderBase &B, Op Does, Value *Word) {
  auto Low = [&] {
    return Word->getType()->isIntegerTy(32)
               ? Word
               : B.CreateTrunc(asNumber(B, Word), B.getInt32Ty());
  };
  switch (Does) {
  case Op::AsInt:
    return notNegative(B, Low());
  case Op::AsUint:
    return Low();
  case Op::AsLong:
    return notNegative(B, asNumber(B, Word));
  case Op::Load32:
    return loadOrZero(B, B.getInt32Ty(), Word);
  case Op::Load64:
    return loadOrZero(B, B.getInt64Ty(), Word);
  case Op::Length:
    return callLibc(B, "strlen", B.getInt64Ty(), {readable(B, Word)});
  case Op::WideLength:
    return callLibc(B, "wcslen", B.getInt64Ty(), {readable(B, Word)});
  case Op::Slashed: {
    Value *Length = applyUnary(B, Op::Length, Word);
    Value *LastIndex =
        B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Length, B.getInt64(1));
    Value *Last = B.CreateLoad(B.getInt8Ty(),
                               B.CreatePtrAdd(readable(B, Word), LastIndex));
    return B.CreateSelect(B.CreateICmpEQ(Last, B.getInt8('/')), Length,
                          B.getInt64(0));
  }
  case Op::Reading: {
    Value *Flags = callLibc(B, "fcntl", B.getInt32Ty(),
                            {Low(), B.getInt32(F_GETFL)}, /*IsVariadic=*/true);
    return B.CreateICmpEQ(B.CreateAnd(Flags, O_ACCMODE), B.getInt32(O_RDONLY));
  }
  default:
    llvm_unreachable("the step does not take one value");
  }
}

/// The bytes of \p Text up to the delimiter that ends its first piece, or 0 if
/// the string's own end does, in which case nothing is written.
static Value *pieceLength(IRBuilderBase &B, Value *Text, Value *Delimiters,
                          bool SkipsLeading) {
  auto Span = [&](StringRef Name, Value *From) {
    return B.CreateAdd(From,
                       callLibc(B, Name, B.getInt64Ty(),
                                {B.CreatePtrAdd(Text, From), Delimiters}));
  };
  Value *None = B.getInt64(0);
  Value *End = Span("strcspn", SkipsLeading ? Span("strspn", None) : None);
  Value *Last = B.CreateLoad(B.getInt8Ty(), B.CreatePtrAdd(Text, End));
  return B.CreateSelect(B.CreateIsNull(Last), None,
                        B.CreateAdd(End, B.getInt64(1)));
}

static Value *applyBinary(IRBuilderBase &B, Op Does, Value *Left,
                          Value *Right) {
  if (Does == Op::Token || Does == Op::Field) {
    Value *Text = readable(B, Left);
    return pieceLength(B, Text, readable(B, Right), Does == Op::Token);
  }
  Right = asNumber(B, Right);
  if (Does == Op::BoundedLength || Does == Op::BoundedWideLength)
    return callLibc(B, Does == Op::BoundedLength ? "strnlen" : "wcsnlen",
                    B.getInt64Ty(), {readable(B, Left), Right});
  Left = asNumber(B, Left);
  auto *KnownLeft = dyn_cast<ConstantInt>(Left);
  auto *KnownRight = dyn_cast<ConstantInt>(Right);
  if (Does == Op::Multiply && KnownLeft && KnownRight)
    return B.getInt(KnownLeft->getValue().umul_sat(KnownRight->getValue()));
  switch (Does) {
  case Op::Add:
    return B.CreateBinaryIntrinsic(Intrinsic::uadd_sat, Left, Right);
  case Op::Multiply:
    return saturatingProduct(B, Left, Right);
  case Op::Divide:
    return B.CreateUDiv(Left, Right);
  case Op::Least:
    return B.CreateSelect(B.CreateICmpULT(Left, Right), Left, Right);
  case Op::Unless:
    return B.CreateSelect(B.CreateIsNull(Left), Right, B.getInt64(0));
  default:
    llvm_unreachable("the step does not take two values");
  }
}

Value *emitExtent(IRBuilderBase &B, ArrayRef<LibcStep> Extent,
                  ArrayRef<Value *> Args) {
  SmallVector<Value *> Stack;
  for (auto [Does, Operand] : Extent) {
    if (Does == Op::Constant) {
      Stack.push_back(B.getInt64(Operand));
    } else if (Does == Op::Argument) {
      Stack.push_back(Args[Operand]);
    } else if (Does == Op::LongestCharacter) {
      Stack.push_back(
          callLibc(B, "__ctype_get_mb_cur_max", B.getInt64Ty(), {}));
    } else if (Does < Op::Add) {
      Stack.back() = applyUnary(B, Does, Stack.back());
    } else {
      Value *Right = Stack.pop_back_val();
      Stack.back() = applyBinary(B, Does, Stack.back(), Right);
    }
  }
  return asNumber(B, Stack.back());
}

} // namespace stockade
