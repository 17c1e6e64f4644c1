// FunctionBuilder: a summary of `core::fmt`.
//
// Every formatted value and every sink passes through the same few functions,
// where they would all be confused with each other. Wherever a value is paired
// with its `fmt` method, or a sink with its vtable, the model makes the call
// there and then, and lets nothing flow into the shared code. What is not
// recognised here takes the ordinary, less precise way.

#include "model/Builder.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using stockade::flow::Op;

namespace stockade::model {

/// A vtable starts with the destructor, the size and the alignment.
static constexpr uint64_t FirstMethod = 3 * flow::WordSize;
static constexpr uint64_t WriteStr = FirstMethod,
                          WriteChar = FirstMethod + flow::WordSize;

static bool isSysrootFmt(const Function &F) {
  return !F.hasFnAttribute(abi::attribute::DefiningCrate) &&
         F.getName().contains("3fmt");
}

static bool isFormatter(const Function *F) {
  if (!F || F->isDeclaration() || F->arg_size() != 2 ||
      !F->getReturnType()->isIntegerTy(1))
    return false;
  // The released std was compiled without the attribute.
  return F->hasFnAttribute(abi::attribute::Formatter) ||
         (isSysrootFmt(*F) && F->getArg(0)->getType()->isPointerTy() &&
          F->getArg(1)->getType()->isPointerTy());
}

static GlobalVariable *asVtable(Value *V) {
  auto *Table = dyn_cast<GlobalVariable>(V);
  return Table && Table->isConstant() && Table->hasInitializer() &&
                 isa<ConstantStruct>(Table->getInitializer())
             ? Table
             : nullptr;
}

std::optional<unsigned> tableEntry(const GlobalVariable &Table,
                                   uint64_t Offset) {
  const StructLayout *Entries = Table.getDataLayout().getStructLayout(
      cast<StructType>(Table.getValueType()));
  if (Offset >= Entries->getSizeInBytes())
    return std::nullopt;
  unsigned Index = Entries->getElementContainingOffset(Offset);
  return Entries->getElementOffset(Index) == Offset ? std::optional(Index)
                                                    : std::nullopt;
}

static const Function *method(Value *V, uint64_t Offset) {
  GlobalVariable *Table = asVtable(V);
  std::optional<unsigned> Index =
      Table ? tableEntry(*Table, Offset) : std::nullopt;
  return Index ? asFunction(Table->getInitializer()->getOperand(*Index))
               : nullptr;
}

/// Whether \p V is the vtable of a `dyn Debug` or the like.
static bool isFormatterTable(Value *V) {
  return isFormatter(method(V, FirstMethod)) &&
         cast<GlobalVariable>(V)->getDataLayout().getTypeAllocSize(
             cast<GlobalVariable>(V)->getValueType()) ==
             FirstMethod + flow::WordSize;
}

static bool isSinkTable(Value *V) {
  return method(V, WriteStr) && method(V, WriteChar);
}

static bool isInCoreFmt(const Instruction &I) {
  const DILocation *Frame = I.getDebugLoc();
  return Frame && Frame->getFilename().contains("library/core/src/fmt/");
}

/// `to_string` and `{:#?}` put a sink in a `Formatter` without `fmt::write`.
static bool makesFormatter(StoreInst &Store) {
  return isSinkTable(Store.getValueOperand()) && isInCoreFmt(Store);
}

bool mayCallSink(const CallBase &Call, int64_t Offset) {
  auto Takes = [&](unsigned Count, unsigned LastBits) {
    return Call.arg_size() == Count &&
           Call.getArgOperand(Count - 1)->getType()->isIntegerTy(LastBits);
  };
  return Call.getType()->isIntegerTy(1) &&
         (Offset == WriteStr ? Takes(3, 64)
                             : Offset == WriteChar && Takes(2, 32));
}

namespace {
/// The stores that fill a local array of values and their formatters.
struct ArgumentArray {
  SmallVector<std::pair<StoreInst *, StoreInst *>> Pairs;
  bool HasOtherPointers = false;
};
} // namespace

/// The last call before \p I in its block, or else the block.
static const Value *startOfRun(const Instruction *I) {
  for (const Instruction *At = I; At; At = At->getPrevNode())
    if (isa<CallBase>(At) && !isa<IntrinsicInst>(At))
      return At;
  return I->getParent();
}

/// Pairs the stores to one entry of an array. An unrolled loop fills the entry
/// several times, and must then be seen to store both halves between two calls.
static SmallVector<std::pair<StoreInst *, StoreInst *>>
pairUp(ArrayRef<StoreInst *> Values, ArrayRef<StoreInst *> Methods) {
  if (Values.size() != Methods.size())
    return {};
  if (Values.size() == 1)
    return {{Values.front(), Methods.front()}};
  DenseMap<const Value *, StoreInst *> Unpaired;
  for (StoreInst *Each : Values)
    Unpaired[startOfRun(Each)] = Each;
  SmallVector<std::pair<StoreInst *, StoreInst *>> Pairs;
  for (StoreInst *Method : Methods) {
    StoreInst *Partner = std::exchange(Unpaired[startOfRun(Method)], nullptr);
    if (!Partner)
      return {};
    Pairs.emplace_back(Partner, Method);
  }
  return Pairs;
}

static ArgumentArray findPairs(AllocaInst &Array) {
  SmallVector<std::pair<StoreInst *, int64_t>> Stores;
  SmallVector<std::pair<Value *, int64_t>> Pending{{&Array, 0}};
  bool OnlyFmtSeesIt = true;
  while (!Pending.empty()) {
    auto [Pointer, Offset] = Pending.pop_back_val();
    for (User *Using : Pointer->users()) {
      APInt Step(64, 0);
      auto *Field = dyn_cast<GEPOperator>(Using);
      auto *Store = dyn_cast<StoreInst>(Using);
      auto *Call = dyn_cast<CallBase>(Using);
      if (Field && Field->accumulateConstantOffset(Array.getDataLayout(), Step))
        Pending.emplace_back(Field, Offset + Step.getSExtValue());
      else if (Store && Store->getPointerOperand() == Pointer)
        Stores.emplace_back(Store, Offset);
      else if (Field || isa<LoadInst, MemIntrinsic>(Using))
        return {};
      else if (!isa<LifetimeIntrinsic>(Using))
        OnlyFmtSeesIt &= Call && Call->getCalledFunction() &&
                         isSysrootFmt(*Call->getCalledFunction());
    }
  }

  ArgumentArray Found;
  MapVector<int64_t, SmallVector<StoreInst *, 1>> ByOffset;
  for (auto [Store, Offset] : Stores)
    ByOffset[Offset].push_back(Store);
  // A `Box<dyn Debug>` looks the same, but something else would get to drop it.
  auto StoresMethod = [&](StoreInst *Store) {
    Value *Held = Store->getValueOperand();
    return isFormatter(asFunction(Held)) ||
           (OnlyFmtSeesIt && isFormatterTable(Held));
  };
  for (const auto &[Offset, Methods] : ByOffset)
    if (Offset % 16 == 8 && all_of(Methods, StoresMethod))
      Found.Pairs.append(pairUp(ByOffset.lookup(Offset - 8), Methods));
  auto HoldsPointer = [](auto &Each) {
    Value *Held = Each.first->getValueOperand();
    return !isa<ConstantData>(Held) && !Held->getType()->isIntegerTy(16);
  };
  Found.HasOtherPointers =
      static_cast<size_t>(count_if(Stores, HoldsPointer)) !=
      2 * Found.Pairs.size();
  return Found;
}

bool storesFormattedValue(StoreInst &Store) {
  auto *Array =
      dyn_cast<AllocaInst>(getUnderlyingObject(Store.getPointerOperand()));
  return Array && any_of(findPairs(*Array).Pairs,
                         [&](auto Pair) { return Pair.first == &Store; });
}

void FunctionBuilder::callOnBehalf(Use &Handed,
                                   std::optional<uint64_t> TableOffset,
                                   ArrayRef<Address> Arguments) {
  const Function *Callee =
      TableOffset ? method(Handed, *TableOffset) : asFunction(Handed);
  flow::Statement S{
      .Kind = Op::Call,
      .Index = Whole.functionNumber(*Callee),
      .Where = site({cast<Instruction>(Handed.getUser()), Site::Role::Handover,
                     Handed.getOperandNo(), TableOffset})};
  for (Address Each : Arguments)
    S.Arguments.push_back(exact(Each));
  S.Arguments.resize(Callee->arg_size(), flow::NoValue);
  Code.Body.push_back(std::move(S));
  Summarised[&Handed] = {};
}

void FunctionBuilder::summariseFormatting(Function &F) {
  SmallVector<std::pair<StoreInst *, StoreInst *>> Pairs;
  for (Instruction &I : F.getEntryBlock()) {
    auto *Array = dyn_cast<AllocaInst>(&I);
    ArgumentArray Found = Array ? findPairs(*Array) : ArgumentArray{};
    if (!Found.Pairs.empty() && !Found.HasOtherPointers)
      Traced[{Array, 0, 0}] = {};
    Pairs.append(Found.Pairs);
  }
  for (auto [Formatted, Method] : Pairs) {
    Use &Handed = Method->getOperandUse(0);
    callOnBehalf(
        Handed, asVtable(Handed) ? std::optional(FirstMethod) : std::nullopt,
        {trace(Formatted->getValueOperand()), pseudoGlobal(AnyFormatter)});
    Summarised[&Formatted->getOperandUse(0)] = {};
  }

  for (Instruction &I : instructions(F)) {
    if (auto *Store = dyn_cast<StoreInst>(&I); Store && makesFormatter(*Store))
      callSink(Store->getOperandUse(0),
               load(trace(Store->getPointerOperand())
                        .moved(-static_cast<int64_t>(flow::WordSize)),
                    flow::WordSize));
    auto *Call = dyn_cast<CallBase>(&I);
    if (!Call || Call->isInlineAsm())
      continue;
    if (const Function *Callee = asFunction(Call->getCalledOperand()))
      summariseFormattingCall(*Call, *Callee);
    else if (Call->arg_size() == 2)
      noteFormatter(*Call);
    else
      summariseText(*Call);
  }
}

void FunctionBuilder::summariseFormattingCall(CallBase &Call,
                                              const Function &Callee) {
  StringRef Name = Callee.getName();
  if (Callee.hasFnAttribute(abi::attribute::DefiningCrate) ||
      !Name.contains("4core") ||
      !(isSysrootFmt(Callee) || Callee.doesNotReturn()))
    return;
  if (Name.ends_with("_4core3fmt5write") && Call.arg_size() == 4)
    return summariseSink(Call);
  for (unsigned Index = 1; Index < Call.arg_size(); ++Index) {
    Value *Formatted = Call.getArgOperand(Index - 1);
    if (Formatted->getType()->isPointerTy() &&
        isFormatterTable(Call.getArgOperand(Index))) {
      callOnBehalf(Call.getArgOperandUse(Index), FirstMethod,
                   {trace(Formatted), pseudoGlobal(AnyFormatter)});
      Summarised[&Call.getArgOperandUse(Index - 1)] = {};
    }
  }
}

void FunctionBuilder::callSink(Use &Table, Address Sink) {
  callOnBehalf(Table, WriteStr, {Sink, pseudoGlobal(FormattedText)});
  callOnBehalf(Table, WriteChar, {Sink});
}

/// A call of `core::fmt::write(sink, vtable, template, arguments)`.
void FunctionBuilder::summariseSink(CallBase &Call) {
  Use &Table = Call.getArgOperandUse(1);
  Address Sink = trace(Call.getArgOperand(0)),
          Text = pseudoGlobal(FormattedText);
  if (isSinkTable(Table)) {
    callSink(Table, Sink);
  } else {
    Type *Pointer = Table->getType(), *Flag = Call.getType();
    LLVMContext &Context = Call.getContext();
    auto Dispatch = [&](uint64_t Offset, ArrayRef<Type *> Parameters,
                        std::vector<flow::Value> Arguments) {
      Address Method = load(trace(Table).moved(static_cast<int64_t>(Offset)),
                            flow::WordSize);
      Code.Body.push_back({.Kind = Op::Dispatch,
                           .Source = Method.Base,
                           .Offset = static_cast<int64_t>(Offset),
                           .Index = Whole.signatureNumber(
                               FunctionType::get(Flag, Parameters, false)),
                           .How = flow::Dispatch::Implied,
                           .Arguments = std::move(Arguments),
                           .Results = {flow::NoValue}});
    };
    Dispatch(WriteStr, {Pointer, Pointer, Type::getInt64Ty(Context)},
             {exact(Sink), Text.Base, flow::NoValue});
    Dispatch(WriteChar, {Pointer, Type::getInt32Ty(Context)},
             {exact(Sink), flow::NoValue});
    Summarised[&Table] = {};
  }
  Summarised[&Call.getArgOperandUse(0)] = pseudoGlobal(AnyFormatter);
}

/// A call through a pointer that may really be of a `fmt` method.
void FunctionBuilder::noteFormatter(CallBase &Call) {
  if (!Call.getType()->isIntegerTy(1) ||
      !Call.getArgOperand(1)->getType()->isPointerTy() ||
      !(isInCoreFmt(Call) || isSysrootFmt(*Call.getFunction())))
    return;
  if (Address Formatter = trace(Call.getArgOperand(1)))
    Code.Body.push_back(
        {.Kind = Op::StandIn, .Source = Formatter.Base, .Index = AnyFormatter});
}

/// A call through a pointer that may be one of `fmt::Write::write_str`.
void FunctionBuilder::summariseText(CallBase &Call) {
  if (Call.arg_size() != 3 || !Call.getType()->isIntegerTy(1) ||
      !Call.getArgOperand(1)->getType()->isPointerTy() ||
      !Call.getArgOperand(2)->getType()->isIntegerTy(64))
    return;
  std::optional<int64_t> Offset = vtableOffset(Call);
  if (Offset && *Offset != WriteStr)
    return;
  if (Address Text = trace(Call.getArgOperand(1)))
    Code.Body.push_back(
        {.Kind = Op::StandIn, .Source = Text.Base, .Index = FormattedText});
  if (Offset && Call.onlyReadsMemory(1) &&
      Call.getParamAlign(1).valueOrOne() == 1)
    Summarised[&Call.getArgOperandUse(1)] = pseudoGlobal(FormattedText);
}

} // namespace stockade::model
