// The checking mode: makes the program compare, as it runs, the allocation site
// that each write hits with the solver's prediction. The runtime has the other
// half.

#include "abi/Abi.h"
#include "classify/Classification.h"
#include "classify/Passes.h"
#include "libc/Allocation.h"
#include "support/Annotations.h"
#include "support/Diagnostics.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"
#include "support/Writes.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <map>
#include <set>

using namespace llvm;
using stockade::flow::Point;
using stockade::model::Site;

namespace stockade {
namespace {

/// The runtime keeps one number for each word, so objects must not share one.
constexpr Align Word = Align::Constant<flow::WordSize>();

class Observer {
public:
  Observer(Module &M, const model::Model &Modelled,
           const flow::Verdict &Verdict)
      : M(M), Modelled(Modelled), B(M.getContext()),
        Merged(Verdict.Merged.begin(), Verdict.Merged.end()) {
    for (const flow::Prediction &Each : Verdict.Predictions)
      Predicted[Each.Write] = &Each.Targets;
  }

  void run() {
    // Number 0 means that there is no object.
    Records.push_back(objectRecord("", false));
    forEachSite(Site::Role::Object, &Observer::numberObject);
    observeStatics();
    Objects = constant(ConstantArray::get(
        ArrayType::get(Records.front()->getType(), Records.size()), Records));
    forEachSite(Site::Role::Write, &Observer::observeWrite);
    for (Function &F : M)
      if (!F.hasFnAttribute(InAllocatorAttr))
        for (CallBase *Call : collect<CallBase>(F))
          followBlock(*Call);
    forEachSite(Site::Role::Object, &Observer::observeObject);

    Function &Exit = startHandler("stockade.observe_exit");
    callRuntime(B, abi::symbol::ObserveExit, B.getVoidTy(), {});
    appendToGlobalDtors(M, &Exit, /*Priority=*/0);
  }

private:
  void forEachSite(Site::Role Wanted,
                   void (Observer::*Visit)(Point, Instruction &)) {
    for (auto [Function, Sites] : enumerate(Modelled.Sites))
      for (auto [Where, Each] : enumerate(Sites))
        if (Each.Does == Wanted)
          (this->*Visit)(
              {static_cast<uint32_t>(Function), static_cast<flow::Site>(Where)},
              *Each.At);
  }

  Constant *constant(Constant *Contents) {
    Constant *&Known = Constants[Contents];
    if (!Known)
      Known = new GlobalVariable(M, Contents->getType(), true,
                                 GlobalValue::PrivateLinkage, Contents);
    return Known;
  }

  Constant *text(StringRef Text) {
    return constant(ConstantDataArray::getString(M.getContext(), Text));
  }

  Constant *objectRecord(StringRef Position, bool IsMerged) {
    return ConstantStruct::getAnon({text(Position), B.getInt32(IsMerged)});
  }

  void number(Point Object, StringRef Position) {
    Numbers[Object] = Records.size();
    Records.push_back(objectRecord(Position, Merged.contains(Object)));
  }

  void numberObject(Point Object, Instruction &Made) {
    number(Object, positionOf(Made));
  }

  Function &startHandler(StringRef Name) {
    Function &Handler = *createSanitizerCtor(M, Name);
    setCallback(Handler);
    B.SetInsertPoint(Handler.getEntryBlock().getTerminator());
    return Handler;
  }

  /// False if no single place follows \p I.
  bool placeAfter(Instruction &I) {
    auto *Invoke = dyn_cast<InvokeInst>(&I);
    std::optional<BasicBlock::iterator> Next = I.getInsertionPointAfterDef();
    if (!Next || (Invoke && !Invoke->getNormalDest()->getSinglePredecessor()))
      return false;
    B.SetInsertPoint(*Next);
    return true;
  }

  void record(Value *Start, Value *Size, Value *Number) {
    callRuntime(B, abi::symbol::ObserveObject, B.getVoidTy(),
                {Start, Size, Number});
  }

  void observeStatics() {
    Function &Start = startHandler("stockade.observe_statics");
    appendToGlobalCtors(M, &Start, /*Priority=*/0);
    for (auto [Index, Variable] : enumerate(Modelled.Globals)) {
      // Padding would break a section that is read as an array.
      if (!Variable || Variable->isConstant() || Variable->hasSection())
        continue;
      Point Object = Point::global(Index);
      number(Object, demangle(Variable->getName()));
      Variable->setAlignment(std::max(Variable->getAlign().valueOrOne(), Word));
      Value *Size = B.getInt64(Modelled.Program.Globals[Index].Size);
      Value *Number = B.getInt32(Numbers[Object]);
      if (!Variable->isThreadLocal()) {
        B.SetInsertPoint(Start.getEntryBlock().getTerminator());
        record(Variable, Size, Number);
        continue;
      }
      for (User *Using : Variable->users())
        if (auto *Own = dyn_cast<IntrinsicInst>(Using); Own && placeAfter(*Own))
          record(Own, Size, Number);
    }
  }

  void observeObject(Point Object, Instruction &Made) {
    Value *Number = B.getInt32(Numbers[Object]);
    if (auto *Slot = dyn_cast<AllocaInst>(&Made);
        Slot && Slot->isStaticAlloca()) {
      // Slots whose lifetimes are apart would share their place.
      eraseLifetimeMarkers(*Slot);
      Slot->setAlignment(std::max(Slot->getAlign(), Word));
      placeAfter(*Slot);
      return record(Slot,
                    B.getInt64(Slot->getAllocationSize(M.getDataLayout())
                                   .value_or(TypeSize::getZero())),
                    Number);
    }
    // C's `free` is not told a size, so its blocks could not be forgotten.
    auto *Call = dyn_cast<CallBase>(&Made);
    if (Call && isRustAllocator(allocationKind(*Call)) && placeAfter(*Call))
      record(Call, Call->getArgOperand(0), Number);
  }

  /// A freed block is forgotten, and a resized one keeps its number.
  void followBlock(CallBase &Call) {
    AllocationKind Kind = allocationKind(Call);
    if (!isRustAllocator(Kind) || !releasesBlock(Kind))
      return;
    B.SetInsertPoint(&Call);
    Value *Block = Call.getArgOperand(0);
    Value *Number =
        callRuntime(B, abi::symbol::ObservedObject, B.getInt32Ty(), Block);
    record(Block, Call.getArgOperand(1), B.getInt32(0));
    if (resizesObject(Kind) && placeAfter(Call))
      record(&Call, Call.getArgOperand(3), Number);
  }

  /// The first byte that \p Writer changes, which is null at run time if there
  /// is none. Returns null for the masked forms.
  Value *firstByte(Instruction &Writer) {
    if (auto *Call = dyn_cast<CallBase>(&Writer);
        Call && isRustAllocator(allocationKind(*Call)))
      return Call->getArgOperand(0);
    for (const Write &Each : writesOf(Writer)) {
      Value *Target = Each.Pointer->get();
      if (Target->getType() != B.getPtrTy())
        continue;
      if (Each.Form == Write::Shape::Fixed && Each.Size)
        return Target;
      if (Each.Form == Write::Shape::Counted)
        return B.CreateSelect(B.CreateIsNull(Each.Count),
                              Constant::getNullValue(B.getPtrTy()), Target);
    }
    return nullptr;
  }

  void observeWrite(Point Where, Instruction &Writer) {
    std::vector<uint32_t> Foreseen;
    bool HitsMerged = false;
    if (auto Entry = Predicted.find(Where); Entry != Predicted.end()) {
      for (Point Target : *Entry->second) {
        // The summary of formatting does not say which formatter is written.
        if (Target == Point::global(model::AnyFormatter))
          return;
        HitsMerged |= Target == Point{};
        if (auto Known = Numbers.find(Target); Known != Numbers.end())
          Foreseen.push_back(Known->second);
      }
    }
    sort(Foreseen);
    B.SetInsertPoint(&Writer);
    if (Value *Target = firstByte(Writer))
      callRuntime(
          B, abi::symbol::ObserveWrite, B.getVoidTy(),
          {Target,
           constant(ConstantStruct::getAnon(
               {text(positionOf(Writer)), Objects,
                constant(ConstantDataArray::get(M.getContext(), Foreseen)),
                B.getInt32(Foreseen.size()), B.getInt32(HitsMerged),
                B.getInt32(++Writes)}))});
  }

  Module &M;
  const model::Model &Modelled;
  IRBuilder<> B;
  std::set<Point> Merged;
  std::map<Point, const std::vector<Point> *> Predicted;
  std::map<Point, uint32_t> Numbers;
  DenseMap<Constant *, Constant *> Constants;
  std::vector<Constant *> Records;
  Constant *Objects = nullptr;
  uint32_t Writes = 0;
};

} // namespace

PreservedAnalyses ObservePass::run(Module &M, ModuleAnalysisManager &Analyses) {
  const auto &[Modelled, Verdict] = carried<Classification>(M, Analyses);
  Observer(M, Modelled, Verdict).run();
  // A later split at one of the new calls would make the slots after it
  // dynamic.
  for (Function &F : M)
    if (!F.isDeclaration())
      gatherAllocas(F);
  return PreservedAnalyses::none();
}

} // namespace stockade
