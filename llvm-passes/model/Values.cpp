// FunctionBuilder: where the pointers in an SSA value come from. Values are
// traced backwards on demand, so one that reaches no write, store or call
// leaves nothing in the model.

#include "model/Builder.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using stockade::flow::Op;

namespace stockade::model {

static constexpr uint64_t MostArrayParts = 8;

unsigned partCount(const Type *Of) {
  if (Of->isStructTy())
    return Of->getStructNumElements();
  if (Of->isArrayTy() && Of->getArrayNumElements() <= MostArrayParts)
    return Of->getArrayNumElements();
  return Of->isVoidTy() ? 0 : 1;
}

const Function *asFunction(const Value *Callee) {
  return dyn_cast<Function>(Callee->stripPointerCastsAndAliases());
}

static unsigned partAt(const Type *Whole, ArrayRef<unsigned> Indices) {
  return partCount(Whole) == 1 ? 0 : Indices.front();
}

FunctionBuilder::FunctionBuilder(ProgramBuilder &Whole, uint32_t Number)
    : Whole(Whole), Layout(Whole.M.getDataLayout()),
      Code(Whole.Built.Program.Functions[Number]),
      Sites(Whole.Built.Sites[Number]) {}

std::pair<int64_t, uint64_t> FunctionBuilder::extentOf(Type *Of,
                                                       unsigned Part) const {
  if (partCount(Of) == 1)
    return {0, Layout.getTypeStoreSize(Of)};
  if (auto *Record = dyn_cast<StructType>(Of))
    return {Layout.getStructLayout(Record)->getElementOffset(Part),
            Layout.getTypeStoreSize(Record->getElementType(Part))};
  uint64_t Size = Layout.getTypeAllocSize(Of->getArrayElementType());
  return {Part * Size, Size};
}

Address FunctionBuilder::define(flow::Statement S) {
  S.Target = newValue();
  return {Code.Body.emplace_back(std::move(S)).Target};
}

flow::Value FunctionBuilder::exact(Address Of) {
  if (!Of || (!Of.Offset && !Of.Stride))
    return Of.Base;
  return define({.Kind = Op::Shift,
                 .Source = Of.Base,
                 .Offset = Of.Offset,
                 .Stride = Of.Stride,
                 .MayLeave = Of.MayLeave})
      .Base;
}

Address FunctionBuilder::pseudoGlobal(PseudoGlobal Which) {
  return define({.Kind = Op::Global, .Index = Which});
}

Address FunctionBuilder::load(Address At, uint64_t Size) {
  if (!At)
    return {};
  return define({.Kind = Op::Load,
                 .Source = At.Base,
                 .Offset = At.Offset,
                 .Stride = At.Stride,
                 .Size = Size});
}

Address FunctionBuilder::untrust(Address Marked, flow::Site Where) {
  // An object counts as written even if the offset is the bug and misses it.
  Marked.Base =
      define({.Kind = Op::Untrust, .Source = Marked.Base, .Where = Where}).Base;
  return Marked;
}

void FunctionBuilder::include(flow::Value Into, Address Included) {
  if (Included && Into != flow::NoValue)
    Code.Body.push_back({.Kind = Op::Copy,
                         .Target = Into,
                         .Source = Included.Base,
                         .Offset = Included.Offset,
                         .Stride = Included.Stride,
                         .MayLeave = Included.MayLeave});
}

Address FunctionBuilder::unite(ArrayRef<Address> All) {
  auto Present = to_vector(
      make_filter_range(All, [](Address Each) { return bool(Each); }));
  if (Present.size() <= 1)
    return Present.empty() ? Address{} : Present.front();
  flow::Value United = newValue();
  for (Address Each : Present)
    include(United, Each);
  return {United};
}

Address FunctionBuilder::traceAll(Value *V, Purpose For) {
  SmallVector<Address> Parts;
  for (unsigned Part = 0; Part < partCount(V->getType()); ++Part)
    Parts.push_back(trace(V, Part, For));
  return unite(Parts);
}

Address FunctionBuilder::trace(Value *V, unsigned Part, Purpose For) {
  Type *Of = V->getType();
  if (isa<ConstantData>(V) || Of->isIntOrIntVectorTy(1) || !Of->isSized())
    return {};
  // The result of a call is one set, whatever it is wanted for.
  if (Of->isPtrOrPtrVectorTy() || (isa<CallBase>(V) && !isa<IntrinsicInst>(V)))
    For = Purpose::Moving;
  std::tuple Key{V, Part, static_cast<unsigned>(For)};
  if (auto [Known, IsNew] = Traced.try_emplace(Key); !IsNew)
    return Known->second;
  Address Result = traceUncached(V, Part, For);
  return Traced[Key] = Result;
}

Address FunctionBuilder::traceUncached(Value *V, unsigned Part, Purpose For) {
  if (auto *Step = dyn_cast<GEPOperator>(V))
    return traceOffset(*Step);
  if (auto *C = dyn_cast<Constant>(V); C && !isa<ConstantExpr>(C))
    return traceConstant(*C, Part);
  if (auto *Parameter = dyn_cast<Argument>(V)) {
    bool IsNumber =
        !V->getType()->isPointerTy() &&
        Parameter->hasAttribute(Attribute::NoUndef) &&
        !Parameter->getParent()->hasFnAttribute(abi::attribute::TakesAggregate);
    return IsNumber && For == Purpose::Moving
               ? Address{}
               : Address{static_cast<flow::Value>(Parameter->getArgNo())};
  }

  auto &Operation = *cast<Operator>(V);
  switch (Operation.getOpcode()) {
  case Instruction::Alloca: {
    auto *Slot = cast<AllocaInst>(V);
    uint64_t Size =
        Slot->getAllocationSize(Layout).value_or(TypeSize::getZero());
    return define({.Kind = Op::Slot,
                   .Size = Size,
                   .Where = site({Slot, Site::Role::Object})});
  }
  case Instruction::Load:
    return traceLoad(*cast<LoadInst>(V), Part, For);
  case Instruction::AtomicRMW:
  case Instruction::AtomicCmpXchg: {
    uint64_t Size = Layout.getTypeStoreSize(Operation.getOperand(1)->getType());
    // Counters and flags aside, an atomic integer is a pointer only by a cast.
    bool MayCarry = Operation.getOperand(1)->getType()->isPointerTy() ||
                    For == Purpose::Addressing;
    return Part == 0 && MayCarry ? load(trace(Operation.getOperand(0)), Size)
                                 : Address{};
  }
  case Instruction::PHI:
  case Instruction::Select:
    Unfinished.push_back({cast<Instruction>(V), Part, For, newValue()});
    return {Unfinished.back().Into};
  case Instruction::Call:
  case Instruction::Invoke:
  case Instruction::CallBr:
    return traceCall(*cast<CallBase>(V), Part, For);
  case Instruction::LandingPad:
    return Part == 0 ? load(pseudoGlobal(Exceptions), flow::WordSize)
                     : Address{};
  case Instruction::VAArg:
    return define({.Kind = Op::Unknown});
  case Instruction::ExtractValue: {
    Value *From = Operation.getOperand(0);
    return trace(
        From, partAt(From->getType(), cast<ExtractValueInst>(V)->getIndices()),
        For);
  }
  case Instruction::InsertValue: {
    auto *Insert = cast<InsertValueInst>(V);
    if (partAt(V->getType(), Insert->getIndices()) != Part)
      return trace(Insert->getAggregateOperand(), Part, For);
    return unite({trace(Insert->getAggregateOperand(), Part, For),
                  traceAll(Insert->getInsertedValueOperand(), For)});
  }
  case Instruction::Freeze:
    return trace(Operation.getOperand(0), Part, For);
  case Instruction::IntToPtr:
    return trace(Operation.getOperand(0), 0, Purpose::Addressing);
  default:
    return traceArithmetic(Operation, For);
  }
}

Address FunctionBuilder::traceConstant(Constant &C, unsigned Part) {
  if (auto *Alias = dyn_cast<GlobalAlias>(&C))
    return trace(Alias->getAliasee());
  if (auto *F = dyn_cast<Function>(&C))
    return define({.Kind = Op::Function, .Index = Whole.functionNumber(*F)});
  if (auto *Variable = dyn_cast<GlobalVariable>(&C)) {
    if (Variable->isDeclaration())
      return define({.Kind = Op::External});
    std::optional<uint32_t> Number = Whole.globalNumber(*Variable);
    return Number ? define({.Kind = Op::Global, .Index = *Number}) : Address{};
  }
  if (!isa<ConstantAggregate>(C))
    return {};
  if (partCount(C.getType()) > 1)
    return traceAll(C.getOperand(Part), Purpose::Moving);
  SmallVector<Address> Elements;
  for (Value *Element : C.operand_values())
    Elements.push_back(traceAll(Element, Purpose::Moving));
  return unite(Elements);
}

/// A number of which \p Factor is always a multiple.
static uint64_t divisorOf(Value *Factor) {
  uint64_t Known = 0;
  Value *Rest = nullptr;
  if (match(Factor, m_Mul(m_Value(), m_ConstantInt(Known))) && Known)
    return std::abs(static_cast<int64_t>(Known));
  if (match(Factor, m_Shl(m_Value(), m_ConstantInt(Known))) && Known < 32)
    return uint64_t{1} << Known;
  return match(Factor, m_Neg(m_Value(Rest))) ? divisorOf(Rest) : 1;
}

Address FunctionBuilder::traceOffset(GEPOperator &Step) {
  // An offset from null is how LLVM spells some casts from an integer.
  if (isa<ConstantPointerNull>(Step.getPointerOperand()) &&
      Step.getNumIndices() == 1)
    return trace(Step.getOperand(1), 0, Purpose::Moving);
  Address Base = trace(Step.getPointerOperand());
  SmallMapVector<Value *, APInt, 4> Variable;
  APInt Fixed(64, 0);
  if (Step.getType()->isVectorTy() ||
      !Step.collectOffset(Layout, 64, Variable, Fixed))
    return Base.anywhere();
  Base = Step.isInBounds() ? Base.moved(Fixed.getSExtValue())
                           : Base.wrapped(Fixed.getSExtValue());
  for (auto &[Index, Scale] : Variable) {
    uint64_t Stride = Scale.abs().getZExtValue() * divisorOf(Index);
    Base = Base.moved(0, isUInt<32>(Stride) ? Stride : 1);
  }
  return Base;
}

void FunctionBuilder::copyBlock(Value *To, Value *From, Value *Length) {
  Address Target = trace(To), Source = trace(From);
  uint64_t Size = 0;
  if (auto *Known = dyn_cast<ConstantInt>(Length)) {
    Size = Known->getLimitedValue(INT32_MAX);
    if (Size == 0)
      return;
  } else if (uint64_t Element = divisorOf(Length);
             Element % flow::WordSize == 0 && isUInt<31>(Element)) {
    Size = Element;
    Target = Target.moved(0, Element);
    Source = Source.moved(0, Element);
  }
  if (Target && Source)
    Code.Body.push_back({.Kind = Op::Move,
                         .Target = exact(Target),
                         .Source = exact(Source),
                         .Size = Size});
}

Address FunctionBuilder::traceLoad(LoadInst &Load, unsigned Part, Purpose For) {
  // rustc says `noundef` of a value of a numeric type, never of bytes in
  // transit.
  bool IsNumber =
      !Load.getType()->isPtrOrPtrVectorTy() &&
      !Load.getType()->isAggregateType() &&
      (Load.hasMetadata(LLVMContext::MD_noundef) || Load.isAtomic());
  if (Load.hasMetadata(LLVMContext::MD_range)
          ? For == Purpose::Moving || !Load.getType()->isIntegerTy(64)
          : IsNumber && For == Purpose::Moving)
    return {};
  auto [Offset, Size] = extentOf(Load.getType(), Part);
  return load(trace(Load.getPointerOperand()).moved(Offset), Size);
}

Address FunctionBuilder::traceArithmetic(Operator &Operation, Purpose For) {
  auto Operand = [&](unsigned Index) {
    return trace(Operation.getOperand(Index), 0, For);
  };
  bool IsWide = Operation.getType()->getScalarSizeInBits() >= 64;
  const APInt *Known = nullptr;
  bool HasConstant = Operation.getNumOperands() == 2 &&
                     match(Operation.getOperand(1), m_APInt(Known)) &&
                     Known->getBitWidth() <= 64;
  switch (Operation.getOpcode()) {
  case Instruction::Trunc:
    // The low bits are a tag. The pointer travels with its other pieces.
    if (Operation.getType()->getScalarSizeInBits() <= 16 &&
        !match(Operation.getOperand(0), m_Shr(m_Value(), m_Value())))
      return {};
    return Operand(0);
  case Instruction::PtrToInt:
  case Instruction::BitCast:
  case Instruction::AddrSpaceCast:
  case Instruction::ZExt:
  case Instruction::SExt:
  case Instruction::Shl:
  case Instruction::LShr:
  case Instruction::AShr:
  case Instruction::ExtractElement:
    return Operand(0);
  case Instruction::And:
    if (HasConstant && Known->getActiveBits() <= 16)
      return {};
    // Rounding an address down may leave its field.
    if (For == Purpose::Addressing &&
        (!HasConstant ||
         (Known->isNegatedPowerOf2() && Known->countr_zero() > 3)))
      return unite({Operand(0), Operand(1)}).anywhere();
    [[fallthrough]];
  case Instruction::Or:
  case Instruction::InsertElement:
  case Instruction::ShuffleVector:
    return unite({Operand(0), Operand(1)});
  case Instruction::Add:
    if (!IsWide)
      return {};
    return HasConstant ? Operand(0).wrapped(Known->getSExtValue())
                       : unite({Operand(0), Operand(1)}).anywhere();
  case Instruction::Sub:
    return IsWide && !isDistance(Operation) ? Operand(0).anywhere() : Address{};
  // LLVM never moves a pointer with these, but hash functions are full of them.
  case Instruction::Xor:
  case Instruction::Mul:
  case Instruction::UDiv:
  case Instruction::SDiv:
    return For == Purpose::Addressing
               ? unite({Operand(0), Operand(1)}).anywhere()
               : Address{};
  default:
    return {};
  }
}

void FunctionBuilder::finishMerges() {
  while (!Unfinished.empty()) {
    auto [Of, Part, For, Into] = Unfinished.back();
    Unfinished.pop_back();
    SmallVector<Address> Incoming;
    // What a loop adds to its own pointer is a stride on where that starts.
    uint64_t Stride = 0;
    for (Value *Operand :
         drop_begin(Of->operand_values(), isa<SelectInst>(Of))) {
      Address Each = trace(Operand, Part, For);
      if (Each.Base == Into)
        Stride = std::gcd(std::gcd(Stride, Each.Stride),
                          static_cast<uint64_t>(std::abs(Each.Offset)));
      else if (none_of(Incoming, [&](Address Seen) {
                 return Seen.Base == Each.Base && Seen.Offset == Each.Offset &&
                        Seen.Stride == Each.Stride;
               }))
        Incoming.push_back(Each);
    }
    for (Address Each : Incoming)
      include(Into, Each.moved(0, Stride));
  }
}

} // namespace stockade::model
