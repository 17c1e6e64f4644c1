// A secret is wiped through a raw pointer so that the optimiser keeps the
// writes. Those writes would move it to unsafe memory, were their bounds not at
// hand.

#include "marks/Marks.h"
#include "prepare/Passes.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

/// The instructions in the largest function that may only pass a wipe on.
static constexpr unsigned LargestHelper = 200;

static bool keepsAddress(const Value &Pointer) {
  return isMark(Pointer, MarkKind::Untrusted) ||
         isMark(Pointer, MarkKind::Indexed);
}

/// The uses of \p Start, and of what marks and offsets make of it.
static SmallVector<Use *> usesOf(Value &Start) {
  SmallVector<Use *> Found(make_pointer_range(Start.uses()));
  for (size_t Next = 0; Next < Found.size(); ++Next)
    if (User *Using = Found[Next]->getUser();
        isa<GetElementPtrInst>(Using) || keepsAddress(*Using))
      append_range(Found, make_pointer_range(Using->uses()));
  return Found;
}

/// The bounds and the writes have to be in one function.
static void inlineHelpers(CallBase &Borrowed) {
  SmallSetVector<CallBase *, 4> Calls;
  for (Use *Each : usesOf(Borrowed))
    if (auto *Call = dyn_cast<CallBase>(Each->getUser()))
      if (Function *Helper = Call->getCalledFunction();
          Helper && Helper->hasFnAttribute(abi::attribute::DefiningCrate) &&
          !Helper->isDeclaration() && Helper != Call->getFunction() &&
          Helper->getInstructionCount() <= LargestHelper &&
          Helper->getFnAttribute("target-features") ==
              Call->getFunction()->getFnAttribute("target-features"))
        Calls.insert(Call);
  for (CallBase *Call : Calls) {
    InlineFunctionInfo Unused;
    InlineFunction(*Call, Unused);
  }
}

/// \p Length as a count and the size of an element.
static std::pair<Value *, uint64_t> factors(Value *Length) {
  Value *Count = nullptr;
  uint64_t Number = 0;
  auto Scaled = [&](uint64_t By) {
    auto [Inner, Size] = factors(Count);
    return std::pair(Inner, Size * By);
  };
  if (match(Length, m_c_Mul(m_Value(Count), m_ConstantInt(Number))))
    return Scaled(Number);
  if (match(Length, m_Shl(m_Value(Count), m_ConstantInt(Number))) &&
      Number < 64)
    return Scaled(uint64_t{1} << Number);
  if (match(Length, m_ConstantInt(Number)))
    return {nullptr, Number};
  return {Length, 1};
}

static void trustWholeFill(MemSetInst &Fill, CallBase &Borrowed) {
  Value *Start = Fill.getRawDest();
  while (keepsAddress(*Start))
    Start = cast<CallBase>(Start)->getArgOperand(0);
  if (Start == &Borrowed &&
      factors(Fill.getLength()) == factors(Borrowed.getArgOperand(1)))
    Fill.setDest(&Borrowed);
}

static bool isRead(Value &Pointer) {
  return any_of(usesOf(Pointer), [](const Use *Each) {
    return isa<LoadInst, MemTransferInst>(Each->getUser());
  });
}

/// Adds the marks of the offsets that now have a test to \p Tested.
static void testStore(StoreInst &Store, CallBase &Borrowed,
                      SmallPtrSetImpl<const Value *> &Tested) {
  const DataLayout &Layout = Store.getDataLayout();
  SmallVector<User *> Steps;
  SmallVector<Value *> Indexings;
  std::optional<Mark> Untrusted;
  for (Value *Pointer = Store.getPointerOperand(); Pointer != &Borrowed;
       Pointer = cast<User>(Pointer)->getOperand(0))
    if (isMark(*Pointer, MarkKind::Untrusted))
      Untrusted = markOf(*Pointer);
    else if (isa<GetElementPtrInst>(Pointer))
      Steps.push_back(cast<User>(Pointer));
    else if (!isRead(*Pointer))
      Indexings.push_back(Pointer);
  if (!Untrusted)
    return;
  Tested.insert_range(Indexings);

  IRBuilder<> B(&Store);
  Value *Offset = B.getInt64(0), *Length = Borrowed.getArgOperand(1);
  for (User *Step : Steps)
    Offset = B.CreateAdd(
        Offset, emitGEPOffset(&B, Layout, Step, /*NoAssumptions=*/true));
  Value *Room = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Length, Offset);
  Value *Size = B.getInt64(Layout.getTypeStoreSize(Store.getAccessType()));
  createMark(B, {MarkKind::Requires, Untrusted->Label},
             {B.CreateICmpULE(Size, Room),
              B.getInt64(static_cast<uint64_t>(abi::Precondition::Wipe))});
  Store.setOperand(StoreInst::getPointerOperandIndex(),
                   B.CreatePtrAdd(&Borrowed, Offset));
}

PreservedAnalyses BoundWipesPass::run(Module &M, ModuleAnalysisManager &) {
  SmallVector<CallBase *> Marks;
  for (Function &Marker : M)
    if (std::optional<Mark> What = markOf(Marker);
        What && What->Kind == MarkKind::Borrowed)
      for (User *Call : Marker.users())
        Marks.push_back(cast<CallBase>(Call));
  SmallPtrSet<const Value *, 8> Tested;
  for (CallBase *Borrowed : Marks) {
    inlineHelpers(*Borrowed);
    for (Use *Each : usesOf(*Borrowed)) {
      auto *Store = dyn_cast<StoreInst>(Each->getUser());
      if (Store && Store->isVolatile() &&
          Each->getOperandNo() == StoreInst::getPointerOperandIndex())
        testStore(*Store, *Borrowed, Tested);
      else if (auto *Fill = dyn_cast<MemSetInst>(Each->getUser()))
        trustWholeFill(*Fill, *Borrowed);
    }
  }
  removeMarks(M, [&](const CallBase &Call, Mark What) {
    return What.Kind == MarkKind::Borrowed || Tested.contains(&Call);
  });
  return PreservedAnalyses::none();
}

} // namespace stockade
