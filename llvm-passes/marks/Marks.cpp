#include "marks/Marks.h"

#include "marks/Fields.h"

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

CallInst *createMark(IRBuilder<> &Builder, Mark What,
                     ArrayRef<Value *> Operands) {
  Module &M = *Builder.GetInsertBlock()->getModule();
  bool IsAboutPointee = isAboutPointee(What.Kind);
  bool IsRecast = What.Kind == MarkKind::Recast;
  Type *Marked = Operands.front()->getType();
  std::string Name = nameOf(What);
  Function *Callee = M.getFunction(Name);
  if (!Callee) {
    auto *Signature = FunctionType::get(
        IsAboutPointee || IsRecast ? Builder.getVoidTy() : Marked, Marked,
        IsAboutPointee);
    Callee = Function::Create(Signature, GlobalValue::ExternalLinkage, Name, M);
    for (auto Kind :
         {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
          Attribute::NoFree, Attribute::NoCallback})
      Callee->addFnAttr(Kind);
    // A mark goes away, so it must not count against inlining its function.
    Callee->addFnAttr("call-inline-cost", "0");
    if (IsAboutPointee) {
      Callee->setMemoryEffects(MemoryEffects::argMemOnly());
      Callee->addParamAttr(0, Attribute::getWithCaptureInfo(
                                  M.getContext(), CaptureInfo::none()));
    } else if (IsRecast) {
      Callee->setOnlyAccessesInaccessibleMemory();
    } else {
      Callee->setDoesNotAccessMemory();
      Callee->setSpeculatable();
    }
  }
  return Builder.CreateCall(Callee, Operands);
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
