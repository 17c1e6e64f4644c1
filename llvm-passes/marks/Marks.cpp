#include "marks/Marks.h"

#include "marks/Fields.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static constexpr size_t MostMarkedInPlace = 8;

std::optional<Mark> markOf(const Function &Callee) {
  StringRef Name = Callee.getName();
  return Callee.isDeclaration() && Name.consume_front(abi::marker::Prefix)
             ? parseMark(Name)
             : std::nullopt;
}

std::string nameOf(Mark What) {
  return (Twine(abi::marker::Prefix) + abi::nameOf(What.Kind) + "." +
          What.Label)
      .str();
}

std::optional<Mark> parseMark(StringRef Name) {
  auto [Kind, Label] = Name.split('.');
  const auto *Found = find(abi::MarkNames, Kind);
  if (Found == abi::MarkNames.end())
    return std::nullopt;
  return Mark{static_cast<MarkKind>(Found - abi::MarkNames.begin()), Label};
}

std::optional<Mark> markOf(const Value &V) {
  const auto *Call = dyn_cast<CallBase>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee ? markOf(*Callee) : std::nullopt;
}

bool isMark(const Value &Call, MarkKind Kind) {
  std::optional<Mark> Found = markOf(Call);
  return Found && Found->Kind == Kind;
}

/// Gives \p Callee the effects that make the optimiser treat it as it must.
static void describeEffects(Function &Callee, MarkKind Kind) {
  auto NoCapture = [&](unsigned Arg) {
    Callee.addParamAttr(Arg, Attribute::getWithCaptureInfo(
                                 Callee.getContext(), CaptureInfo::none()));
  };
  switch (Kind) {
  case MarkKind::Requires:
    // It may not return, so nothing that follows it proves its operand true.
    Callee.removeFnAttr(Attribute::WillReturn);
    Callee.addFnAttr(Attribute::NoMerge);
    [[fallthrough]];
  case MarkKind::Recast:
    return Callee.setOnlyAccessesInaccessibleMemory();
  case MarkKind::Unwritten:
    NoCapture(0);
    return Callee.setOnlyAccessesInaccessibleMemory();
  case MarkKind::Spans:
    // It can be dropped, but not moved past the block's release.
    NoCapture(SpanStart);
    NoCapture(SpanContainer);
    return Callee.setMemoryEffects(
        MemoryEffects::inaccessibleMemOnly(ModRefInfo::Ref));
  case MarkKind::Indexed:
    return Callee.setDoesNotAccessMemory();
  default:
    break;
  }
  if (isAboutPointee(Kind)) {
    NoCapture(0);
    return Callee.setMemoryEffects(MemoryEffects::argMemOnly());
  }
  Callee.setDoesNotAccessMemory();
  Callee.setSpeculatable();
}

std::optional<StringRef> foreignCaller(const CallBase &Call) {
  if (Call.getAttributes().hasFnAttr(abi::attribute::Caller))
    return Call.getAttributes()
        .getFnAttr(abi::attribute::Caller)
        .getValueAsString();
  SmallVector<const Value *> Callees;
  getUnderlyingObjects(Call.getCalledOperand(), Callees);
  for (const Value *Callee : Callees)
    if (std::optional<Mark> What = markOf(*Callee);
        What && What->Kind == MarkKind::Foreign)
      return What->Label;
  return std::nullopt;
}

CallInst *createMark(IRBuilder<> &Builder, Mark What,
                     ArrayRef<Value *> Operands) {
  Module &M = *Builder.GetInsertBlock()->getModule();
  std::string Name = nameOf(What);
  Function *Callee = M.getFunction(Name);
  if (!Callee) {
    bool HasPositions = isAboutPointee(What.Kind);
    bool IsVoid =
        HasPositions || is_contained({MarkKind::Recast, MarkKind::Requires,
                                      MarkKind::Unwritten},
                                     What.Kind);
    auto Params = map_to_vector(HasPositions ? Operands.take_front() : Operands,
                                [](Value *Each) { return Each->getType(); });
    auto *Signature = FunctionType::get(
        IsVoid ? Builder.getVoidTy() : Params.front(), Params, HasPositions);
    Callee = Function::Create(Signature, GlobalValue::ExternalLinkage, Name, M);
    for (auto Kind :
         {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
          Attribute::NoFree, Attribute::NoCallback})
      Callee->addFnAttr(Kind);
    // A mark goes away, so it must not count against inlining its function.
    Callee->addFnAttr("call-inline-cost", "0");
    describeEffects(*Callee, What.Kind);
  }
  return Builder.CreateCall(Callee, Operands);
}

bool isTooShortToTest(const CallBase &Spans) {
  const auto *Count = dyn_cast<ConstantInt>(Spans.getArgOperand(SpanCount));
  const auto *Size = dyn_cast<ConstantInt>(Spans.getArgOperand(SpanSize));
  return Count && Size &&
         (Count->isOne() || Count->getValue()
                                .umul_sat(Size->getValue())
                                .ule(abi::LongestUntested));
}

SmallVector<MarkedPosition> positionsOf(const CallBase &Call) {
  auto Number = [&](unsigned Index) {
    // The optimiser may merge two calls and make an operand vary. A stride of
    // one then covers whatever it was.
    auto *Known = dyn_cast<ConstantInt>(Call.getArgOperand(Index));
    return Known ? std::optional(Known->getZExtValue()) : std::nullopt;
  };
  SmallVector<MarkedPosition> Positions;
  for (unsigned Index = 1; Index + 1 < Call.arg_size(); Index += 2) {
    std::optional Offset = Number(Index), Stride = Number(Index + 1);
    Positions.push_back(Offset && Stride ? MarkedPosition{*Offset, *Stride}
                                         : MarkedPosition{0, 1});
  }
  return Positions;
}

bool fitsInPlace(ArrayRef<MarkedPosition> Positions) {
  return Positions.size() <= MostMarkedInPlace &&
         none_of(Positions, [](MarkedPosition At) { return At.Stride; });
}

void markInPlace(IRBuilder<> &Builder, Mark What, Value *Base,
                 ArrayRef<MarkedPosition> Positions) {
  Type *Word = What.Kind == MarkKind::Address ? cast<Type>(Builder.getInt64Ty())
                                              : Builder.getPtrTy();
  for (MarkedPosition At : Positions) {
    Value *Field = Builder.CreatePtrAdd(Base, Builder.getInt64(At.Offset));
    Value *Marked = createMark(Builder, What,
                               Builder.CreateAlignedLoad(Word, Field, Align()));
    Builder.CreateAlignedStore(Marked, Field, Align());
  }
}

void removeMark(CallBase &Call) {
  if (!Call.getType()->isVoidTy())
    Call.replaceAllUsesWith(Call.getArgOperand(0));
  Call.eraseFromParent();
}

void removeMarks(Module &M, function_ref<bool(const CallBase &, Mark)> Chosen) {
  for (Function &Callee : make_early_inc_range(M)) {
    std::optional<Mark> What = markOf(Callee);
    if (!What)
      continue;
    for (User *Call : make_early_inc_range(Callee.users()))
      if (Chosen(*cast<CallBase>(Call), *What))
        removeMark(*cast<CallBase>(Call));
    if (Callee.use_empty())
      Callee.eraseFromParent();
  }
}

void removeAllMarks(Module &M) {
  removeMarks(M, [](const CallBase &, Mark) { return true; });
  FieldTable::erase(M);
}

} // namespace stockade
