#include "confine/Address.h"

#include "assembly/Template.h"
#include "support/Markers.h"
#include "support/Writes.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

static constexpr unsigned MaxDepth = 12;

static bool isWord(const Value *V) {
  Type *Ty = V->getType();
  return Ty->isIntegerTy(64) ||
         (Ty->isPointerTy() && Ty->getPointerAddressSpace() == 0);
}

static void addTerm(Linear &Sum, Value *V, uint64_t Scale) {
  auto *Same = find_if(Sum.Terms, [V](auto &T) { return T.Variable == V; });
  if (Same == Sum.Terms.end())
    Sum.Terms.push_back({V, Scale});
  else
    Same->Scale += Scale;
}

static void accumulate(Linear &Sum, Value *V, uint64_t Scale,
                       const DataLayout &Layout, unsigned Depth) {
  auto Add = [&](Value *Part, uint64_t Factor) {
    accumulate(Sum, Part, Scale * Factor, Layout, Depth + 1);
  };
  if (Depth > MaxDepth || !isWord(V)) {
    addTerm(Sum, V, Scale);
    return;
  }

  Value *X = nullptr;
  Value *Y = nullptr;
  uint64_t Number = 0;
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Offset(64, 0);
  if (match(V, m_ConstantInt(Number))) {
    Sum.Offset += Scale * Number;
  } else if (auto *Element = dyn_cast<GEPOperator>(V);
             Element && Element->collectOffset(Layout, 64, Indices, Offset)) {
    Add(Element->getPointerOperand(), 1);
    for (auto &[Index, Stride] : Indices)
      Add(Index, Stride.getZExtValue());
    Sum.Offset += Scale * Offset.getZExtValue();
  } else if (match(V, m_Add(m_Value(X), m_Value(Y)))) {
    Add(X, 1);
    Add(Y, 1);
  } else if (match(V, m_Sub(m_Value(X), m_Value(Y)))) {
    Add(X, 1);
    Add(Y, UINT64_MAX);
  } else if (match(V, m_Not(m_Value(X)))) {
    Add(X, UINT64_MAX);
    Sum.Offset -= Scale;
  } else if (match(V, m_Mul(m_Value(X), m_ConstantInt(Number)))) {
    Add(X, Number);
  } else if (match(V, m_Shl(m_Value(X), m_ConstantInt(Number))) &&
             Number < 64) {
    Add(X, uint64_t{1} << Number);
  } else {
    addTerm(Sum, V, Scale);
  }
}

Linear Linear::of(Value *V, const DataLayout &Layout) {
  Linear Sum;
  accumulate(Sum, V, 1, Layout, 0);
  return Sum;
}

Linear Linear::between(Value *From, Value *To, const DataLayout &Layout) {
  Linear Sum = of(To, Layout);
  accumulate(Sum, From, UINT64_MAX, Layout, 0);
  erase_if(Sum.Terms, [](Term Each) { return Each.Scale == 0; });
  return Sum;
}

Linear Linear::ofLastOffset(Value *From, Value *To, const DataLayout &Layout) {
  auto *Element = dyn_cast<GEPOperator>(To);
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Offset(64, 0);
  if (!Element || !Element->collectOffset(Layout, 64, Indices, Offset))
    return between(From, To, Layout);
  Linear Sum = between(From, Element->getPointerOperand(), Layout);
  for (auto &[Index, Stride] : Indices)
    addTerm(Sum, Index, Stride.getZExtValue());
  erase_if(Sum.Terms, [](Term Each) { return Each.Scale == 0; });
  Sum.Offset += Offset.getZExtValue();
  return Sum;
}

std::optional<int64_t> Linear::distanceFrom(const Linear &Other) const {
  if (!std::ranges::is_permutation(Terms, Other.Terms))
    return std::nullopt;
  return static_cast<int64_t>(Offset - Other.Offset);
}

Value *Linear::root() const {
  // Pointers are only ever reached through the base of a getelementptr, which
  // is visited first.
  return !Terms.empty() && Terms.front().Variable->getType()->isPointerTy()
             ? Terms.front().Variable
             : nullptr;
}

bool Linear::isInStatic() const {
  if (auto *Call = dyn_cast_or_null<IntrinsicInst>(root()))
    return Call->getIntrinsicID() == Intrinsic::threadlocal_address;
  return isa_and_nonnull<Constant>(root());
}

static std::optional<uint64_t> variableSize(const Value *V,
                                            const DataLayout &Layout) {
  const auto *Global = dyn_cast<GlobalVariable>(V);
  if (!Global || Global->isConstant() || Global->isDeclaration() ||
      Global->isInterposable())
    return std::nullopt;
  return Layout.getTypeAllocSize(Global->getValueType()).getFixedValue();
}

std::optional<uint64_t> writableSize(const Value *Object,
                                     const DataLayout &Layout) {
  if (const auto *Slot = dyn_cast<AllocaInst>(Object)) {
    if (!Slot->isStaticAlloca())
      return std::nullopt;
    return Slot->getAllocationSize(Layout);
  }
  const auto *Call = dyn_cast<CallInst>(Object);
  if (!Call)
    return variableSize(Object, Layout);
  if (Call->getIntrinsicID() == Intrinsic::threadlocal_address)
    return variableSize(Call->getArgOperand(0), Layout);
  const Function *Callee = Call->getCalledFunction();
  if (Callee && Callee->isDeclaration() &&
      Callee->getName() == "__errno_location")
    return sizeof(int);
  return std::nullopt;
}

static constexpr unsigned DeepestRange = MaxDepth / 2;

static ConstantRange rangeOf(Value *V, Proof Allowed, unsigned Depth = 0) {
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return {Number->getValue()};
  unsigned Width = V->getType()->getIntegerBitWidth();
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Allowed == Proof::Constants || Depth > DeepestRange)
    return ConstantRange::getFull(Width);

  auto Operand = [&](unsigned Index) {
    return rangeOf(I->getOperand(Index), Allowed, Depth + 1);
  };
  switch (I->getOpcode()) {
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Trunc:
    return Operand(0).castOp(cast<CastInst>(I)->getOpcode(), Width);
  case Instruction::LShr:
  case Instruction::Shl:
  case Instruction::URem:
    // Other right-hand sides could make the result poison.
    if (auto *Right = dyn_cast<ConstantInt>(I->getOperand(1));
        !Right || Right->isZero() ||
        (I->isShift() && Right->getValue().uge(Width)))
      break;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::And:
  case Instruction::Mul:
  case Instruction::Or:
  case Instruction::Sub:
    return Operand(0).binaryOp(cast<BinaryOperator>(I)->getOpcode(),
                               Operand(1));
  case Instruction::Select:
    return Operand(1).unionWith(Operand(2));
  case Instruction::PHI: {
    // A value that depends on itself runs into the limit on the depth. An
    // unrolled loop leaves a wide phi, whose operands get only a glance.
    constexpr unsigned Narrow = 3, Widest = 64;
    if (I->getNumOperands() > Widest)
      break;
    unsigned Next = I->getNumOperands() > Narrow
                        ? std::max(Depth + 1, DeepestRange - 1)
                        : Depth + 1;
    ConstantRange Either = ConstantRange::getEmpty(Width);
    for (Value *Incoming : I->operands())
      if (!Either.isFullSet())
        Either = Either.unionWith(rangeOf(Incoming, Allowed, Next));
    return Either;
  }
  default:
    if (std::optional<uint64_t> Mask = maskInAssembly(*I))
      return ConstantRange::getNonEmpty(APInt::getZero(Width),
                                        APInt(Width, *Mask) + 1);
    if (match(I, m_Intrinsic<Intrinsic::umin>()))
      return Operand(0).umin(Operand(1));
  }
  return ConstantRange::getFull(Width);
}

/// What the terms may add up to.
static ConstantRange variation(ArrayRef<Linear::Term> Terms, Proof Allowed) {
  ConstantRange Total(APInt::getZero(64));
  for (auto [Index, Scale] : Terms)
    Total = Total.add(
        rangeOf(Index, Allowed).sextOrTrunc(64).multiply(APInt(64, Scale)));
  return Total;
}

bool Linear::variesWithin(uint64_t Reach, Proof Allowed) const {
  return variation(ArrayRef(Terms).drop_front(), Allowed)
      .abs()
      .getUnsignedMax()
      .ule(Reach);
}

bool Linear::isWithin(uint64_t Reach, Proof Allowed) const {
  return all_of(Terms,
                [](Term Each) {
                  return Each.Variable->getType()->isIntegerTy();
                }) &&
         variation(Terms, Allowed)
             .add(APInt(64, Offset))
             .abs()
             .getUnsignedMax()
             .ule(Reach);
}

bool areWithin(uint64_t Reach, Value *One, Value *Other,
               const DataLayout &Layout) {
  return Linear::between(One, Other, Layout).isWithin(Reach, Proof::Constants);
}

Value *provenObject(Value *Address, Value *Length, const DataLayout &Layout,
                    Proof Allowed) {
  Linear Sum = Linear::of(Address, Layout);
  Value *Object = Sum.root();
  std::optional<uint64_t> Size =
      Object ? writableSize(Object, Layout) : std::nullopt;
  if (!Size)
    return nullptr;

  ConstantRange Offset = variation(ArrayRef(Sum.Terms).drop_front(), Allowed)
                             .add(APInt(64, Sum.Offset));
  uint64_t Longest =
      rangeOf(Length, Allowed).getUnsignedMax().getLimitedValue();
  return Longest <= *Size && Offset.getUnsignedMax().ule(*Size - Longest)
             ? Object
             : nullptr;
}

Value *provenObject(const Write &Written, Proof Allowed) {
  auto &Writer = *cast<Instruction>(Written.Pointer->getUser());
  Value *Length = nullptr;
  if (Written.Form == Write::Shape::Fixed)
    Length =
        ConstantInt::get(Type::getInt64Ty(Writer.getContext()), Written.Size);
  else if (Written.Form == Write::Shape::Counted && Written.Size == 1)
    Length = Written.Count;
  return Length ? provenObject(Written.Pointer->get(), Length,
                               Writer.getDataLayout(), Allowed)
                : nullptr;
}

static bool isHarmless(Use &Pointer, AllocaInst &Slot, Proof Allowed) {
  auto &User = *cast<Instruction>(Pointer.getUser());
  if (auto *Check = dyn_cast<CheckCall>(&User))
    return provenObject(Check->address(), Check->length(), Slot.getDataLayout(),
                        Allowed) == &Slot;
  for (const Write &Written : writesOf(User))
    if (Written.Pointer == &Pointer)
      return provenObject(Written, Allowed) == &Slot;
  if (auto *Call = dyn_cast<CallBase>(&User);
      Call && Call->isArgOperand(&Pointer) &&
      Call->isByValArgument(Pointer.getOperandNo()))
    return true;
  return isa<LoadInst, ICmpInst, SlotTag, LifetimeIntrinsic, MemTransferInst,
             VACopyInst, VAEndInst>(User);
}

bool isSelfContained(AllocaInst &Slot, Proof Allowed) {
  if (!Slot.isStaticAlloca())
    return false;
  SmallVector<Value *> Pointers = {&Slot};
  while (!Pointers.empty())
    for (Use &Pointer : Pointers.pop_back_val()->uses()) {
      if (isa<GetElementPtrInst>(Pointer.getUser()))
        Pointers.push_back(Pointer.getUser());
      else if (!isHarmless(Pointer, Slot, Allowed))
        return false;
    }
  return true;
}

/// A disjoint `or` is a promise too. The addition that it stands for keeps the
/// address linear.
static Instruction *asAddition(Instruction &Or) {
  Instruction *Sum = BinaryOperator::CreateAdd(
      Or.getOperand(0), Or.getOperand(1), "", Or.getIterator());
  Sum->takeName(&Or);
  Sum->setDebugLoc(Or.getDebugLoc());
  Or.replaceAllUsesWith(Sum);
  return Sum;
}

void dropPromises(Function &F) {
  SmallSetVector<Value *, 32> Inputs;
  for (CheckCall *Check : collect<CheckCall>(F)) {
    Inputs.insert(Check->address());
    Inputs.insert(Check->length());
  }
  for (FitsCall *Test : collect<FitsCall>(F)) {
    Inputs.insert(Test->address());
    Inputs.insert(Test->length());
  }
  for (StaysCall *Test : collect<StaysCall>(F))
    Inputs.insert(Test->address());
  for (RedirectCall *Marker : collect<RedirectCall>(F))
    Inputs.insert(Marker->address());
  SmallVector<Instruction *> Replaced;
  for (size_t Next = 0; Next < Inputs.size(); ++Next) {
    // LLVM may write to a `writable` argument early, before its check.
    if (auto *Arg = dyn_cast<Argument>(Inputs[Next]))
      Arg->removeAttr(Attribute::Writable);
    auto *I = dyn_cast<Instruction>(Inputs[Next]);
    if (!I || !isa<GetElementPtrInst, BinaryOperator, CastInst, PHINode,
                   SelectInst, FreezeInst>(I))
      continue;
    if (match(I, m_DisjointOr(m_Value(), m_Value()))) {
      Replaced.push_back(I);
      I = asAddition(*I);
    }
    I->dropPoisonGeneratingFlags();
    for (Value *Operand : drop_begin(I->operands(), isa<SelectInst>(I) ? 1 : 0))
      Inputs.insert(Operand);
  }
  for (Instruction *I : Replaced)
    I->eraseFromParent();
}

} // namespace stockade
