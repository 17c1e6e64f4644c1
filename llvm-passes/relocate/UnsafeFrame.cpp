// A function takes its frame by lowering the thread's `stack_top`, and puts the
// old value back when it returns. Unwinding leaves the top too low, which harms
// nothing, until the function that catches resets it.

#include "relocate/UnsafeFrame.h"

#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/Analysis/StackLifetime.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace stockade {

static constexpr Align StackAlignment = Align::Constant<16>();

namespace {
struct FrameLayout {
  struct Placement {
    AllocaInst *Slot;
    uint64_t Offset;
    uint64_t End;
  };
  SmallVector<Placement> Slots;
  uint64_t Size = StackAlignment.value();
  Align Alignment = StackAlignment;
};

class FrameLowering {
public:
  explicit FrameLowering(Function &F) : F(F), B(F.getContext()) {}
  void run();
  unsigned slotsMoved() const { return Static.size() + Dynamic.size(); }

private:
  void takeTaggedSlots();
  Value *loadState(StringRef Name);
  void storeState(StringRef Name, Value *State);
  Value *reserve(Value *Bytes);
  Value *push(Value *Top, Value *Bytes, Align Alignment);
  AllocaInst *keep(Value *State, StringRef Name);
  void moveStaticSlots(const FrameLayout &Layout, Value *Frame);
  void moveDynamicSlots();
  void setTop(Value *Top);
  void resetAt(ArrayRef<Instruction *> Places);
  void popAtReturns(Value *Top);

  Function &F;
  IRBuilder<> B;
  SmallVector<AllocaInst *> Static;
  SmallVector<AllocaInst *> Dynamic;
  /// Holds the current top for `resetAt`, if there is anywhere to reset it.
  AllocaInst *KeptTop = nullptr;
  AllocaInst *KeptLimit = nullptr;
};
} // namespace

/// Packs \p Slots, letting those that are never live together share space.
static FrameLayout layOut(Function &F, SmallVector<AllocaInst *> Slots) {
  FrameLayout Layout;
  auto SizeOf = [&](const AllocaInst *Slot) {
    return std::max<uint64_t>(Slot->getAllocationSize(F.getDataLayout())
                                  .value_or(TypeSize::getZero()),
                              1);
  };
  std::ranges::sort(Slots, [&](AllocaInst *Left, AllocaInst *Right) {
    return SizeOf(Left) != SizeOf(Right) ? SizeOf(Left) > SizeOf(Right)
                                         : Left->comesBefore(Right);
  });
  SmallVector<const AllocaInst *> Analysed(Slots.begin(), Slots.end());
  StackLifetime Lifetimes(F, Analysed, StackLifetime::LivenessType::May);
  Lifetimes.run();
  // The control-flow graph does not show where a longjmp comes from.
  bool MayShare = !F.callsFunctionThatReturnsTwice();

  for (AllocaInst *Slot : Slots) {
    uint64_t Offset = 0;
    for (const FrameLayout::Placement &Placed : Layout.Slots) {
      if (Placed.Offset >= Offset + SizeOf(Slot))
        break;
      if (Placed.End > Offset &&
          (!MayShare || Lifetimes.getLiveRange(Slot).overlaps(
                            Lifetimes.getLiveRange(Placed.Slot))))
        Offset = alignTo(Placed.End, Slot->getAlign());
    }
    uint64_t End = Offset + SizeOf(Slot);
    Layout.Slots.insert(
        partition_point(Layout.Slots,
                        [&](auto &Placed) { return Placed.Offset <= Offset; }),
        {Slot, Offset, End});
    Layout.Size = std::max(Layout.Size, alignTo(End, StackAlignment));
    Layout.Alignment = std::max(Layout.Alignment, Slot->getAlign());
  }
  return Layout;
}

/// The instructions that control reaches by abandoning deeper frames.
static SmallVector<Instruction *> resumptionPoints(Function &F) {
  SmallVector<Instruction *> Places;
  for (Instruction &I : instructions(F)) {
    if (auto *Pad = dyn_cast<LandingPadInst>(&I)) {
      if (any_of(seq(Pad->getNumClauses()),
                 [Pad](unsigned Clause) { return Pad->isCatch(Clause); }))
        Places.push_back(Pad->getNextNode());
    } else if (auto *Call = dyn_cast<CallBase>(&I);
               Call && (Call->hasFnAttr(Attribute::ReturnsTwice) ||
                        Call->getIntrinsicID() == Intrinsic::eh_sjlj_setjmp)) {
      auto *Invoke = dyn_cast<InvokeInst>(Call);
      Places.push_back(Invoke ? &*Invoke->getNormalDest()->getFirstInsertionPt()
                              : Call->getNextNode());
    }
  }
  return Places;
}

void FrameLowering::takeTaggedSlots() {
  SmallPtrSet<const Value *, 8> Tagged;
  for (SlotTag *Tag : collect<SlotTag>(F)) {
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Tag->slot(), Objects, nullptr, /*MaxLookup=*/0);
    Tagged.insert_range(Objects);
    Tag->eraseFromParent();
  }
  if (Tagged.empty())
    return;
  for (AllocaInst *Slot : collect<AllocaInst>(F)) {
    if (!Slot->isStaticAlloca())
      Dynamic.push_back(Slot);
    else if (Tagged.contains(Slot))
      Static.push_back(Slot);
  }
  // `llvm.stacksave` can stand for only one stack, so the dynamic slots of a
  // function move together or not at all.
  if (none_of(Dynamic, [&](AllocaInst *Slot) { return Tagged.contains(Slot); }))
    Dynamic.clear();
}

Value *FrameLowering::loadState(StringRef Name) {
  return B.CreateLoad(B.getPtrTy(), runtimeThreadLocal(B, Name), Name);
}

void FrameLowering::storeState(StringRef Name, Value *State) {
  B.CreateStore(State, runtimeThreadLocal(B, Name));
}

/// Returns the top of a stack that has room for \p Bytes.
Value *FrameLowering::reserve(Value *Bytes) {
  Instruction *Next = &*B.GetInsertPoint();
  BasicBlock *Head = B.GetInsertBlock();
  Value *Top = loadState("stack_top");
  Value *Limit = B.CreatePtrToInt(loadState("stack_limit"), B.getInt64Ty());
  Value *Room = B.CreateSub(B.CreatePtrToInt(Top, B.getInt64Ty()), Limit);
  // The room is negative if the top was reset to a part of the stack that lies
  // below the current one.
  Value *Largest = B.getInt64(INT64_MAX);
  Value *Needed =
      B.CreateSelect(B.CreateICmpULT(Bytes, Largest), Bytes, Largest);
  enterColdPath(B, B.CreateICmpSGE(Room, Needed));
  CallInst *Grown = callRuntime(B, "stack_grow", B.getPtrTy(), {Bytes},
                                CallingConv::PreserveAll);
  B.SetInsertPoint(Next->getParent(), Next->getParent()->begin());
  B.SetCurrentDebugLocation(Grown->getDebugLoc());
  PHINode *Result = B.CreatePHI(B.getPtrTy(), 2, "unsafe.top");
  Result->addIncoming(Top, Head);
  Result->addIncoming(Grown, Grown->getParent());
  return Result;
}

Value *FrameLowering::push(Value *Top, Value *Bytes, Align Alignment) {
  Value *Frame = B.CreatePtrAdd(Top, B.CreateNeg(Bytes), "unsafe.frame");
  if (Alignment > StackAlignment || !isa<Constant>(Bytes))
    Frame =
        B.CreateIntrinsic(Intrinsic::ptrmask, {B.getPtrTy(), B.getInt64Ty()},
                          {Frame, B.getInt64(-Alignment.value())});
  setTop(Frame);
  return Frame;
}

/// Puts \p State in a native slot, where a longjmp or a debugger can find it.
AllocaInst *FrameLowering::keep(Value *State, StringRef Name) {
  auto *Slot = new AllocaInst(B.getPtrTy(), 0, Name, F.getEntryBlock().begin());
  B.CreateStore(State, Slot, /*isVolatile=*/true);
  return Slot;
}

void FrameLowering::setTop(Value *Top) {
  storeState("stack_top", Top);
  if (KeptTop)
    B.CreateStore(Top, KeptTop, /*isVolatile=*/true);
}

static void replaceSlot(AllocaInst &Slot, Value *Address) {
  eraseLifetimeMarkers(Slot);
  Address->takeName(&Slot);
  Slot.replaceAllUsesWith(Address);
  Slot.eraseFromParent();
}

void FrameLowering::moveStaticSlots(const FrameLayout &Layout, Value *Frame) {
  DIBuilder Debug(*F.getParent());
  AllocaInst *KeptFrame = nullptr;
  for (auto [Slot, Offset, End] : Layout.Slots) {
    if (!findDVRDeclares(Slot).empty() && isInt<32>(Offset)) {
      if (!KeptFrame)
        KeptFrame = keep(Frame, "unsafe.frame.debug");
      replaceDbgDeclare(Slot, KeptFrame, Debug, DIExpression::DerefBefore,
                        static_cast<int>(Offset));
    }
    replaceSlot(*Slot, B.CreatePtrAdd(Frame, B.getInt64(Offset)));
  }
}

void FrameLowering::moveDynamicSlots() {
  for (AllocaInst *Slot : Dynamic) {
    B.SetInsertPoint(Slot);
    Align Alignment = std::max(Slot->getAlign(), StackAlignment);
    Value *Bytes = saturatingProduct(
        B, B.CreateZExtOrTrunc(Slot->getArraySize(), B.getInt64Ty()),
        B.getInt64(
            F.getDataLayout().getTypeAllocSize(Slot->getAllocatedType())));
    Value *Top = reserve(B.CreateBinaryIntrinsic(
        Intrinsic::uadd_sat, Bytes, B.getInt64(Alignment.value())));
    if (auto *Known = dyn_cast<ConstantInt>(Bytes))
      Bytes = B.getInt64(alignTo(Known->getZExtValue(), StackAlignment));
    replaceSlot(*Slot, push(Top, Bytes, Alignment));
  }
  for (IntrinsicInst *Call : collect<IntrinsicInst>(F)) {
    B.SetInsertPoint(Call);
    if (Call->getIntrinsicID() == Intrinsic::stacksave)
      Call->replaceAllUsesWith(loadState("stack_top"));
    else if (Call->getIntrinsicID() == Intrinsic::stackrestore)
      setTop(Call->getArgOperand(0));
    else
      continue;
    Call->eraseFromParent();
  }
}

/// The limit is reset too, as both are zero if the thread had no stack yet.
void FrameLowering::resetAt(ArrayRef<Instruction *> Places) {
  for (Instruction *Place : Places) {
    B.SetInsertPoint(Place);
    // These stores are ours, and must not pass for the write that follows.
    B.SetCurrentDebugLocation(artificialLocation(F));
    storeState("stack_limit", B.CreateLoad(B.getPtrTy(), KeptLimit, true));
    storeState("stack_top", B.CreateLoad(B.getPtrTy(), KeptTop, true));
  }
}

void FrameLowering::popAtReturns(Value *Top) {
  for (ReturnInst *Return : collect<ReturnInst>(F)) {
    Instruction *Exit = Return->getParent()->getTerminatingMustTailCall();
    B.SetInsertPoint(Exit ? Exit : Return);
    storeState("stack_top", Top);
  }
}

void FrameLowering::run() {
  takeTaggedSlots();
  bool HasFrame = !Static.empty() || !Dynamic.empty();
  if (!HasFrame && resumptionPoints(F).empty())
    return;

  FrameLayout Layout = layOut(F, Static);
  for (AllocaInst *Slot : concat<AllocaInst *>(Static, Dynamic))
    eraseLifetimeMarkers(*Slot);
  F.removeFnAttr(Attribute::Memory);
  B.SetInsertPoint(gatherAllocas(F));
  B.SetCurrentDebugLocation(DebugLoc());
  Value *Top = nullptr;
  if (HasFrame) {
    uint64_t Padding = Layout.Alignment.value() - StackAlignment.value();
    Top = reserve(B.getInt64(Layout.Size + Padding));
    moveStaticSlots(Layout,
                    push(Top, B.getInt64(Layout.Size), Layout.Alignment));
  }
  if (SmallVector<Instruction *> Places = resumptionPoints(F);
      !Places.empty()) {
    KeptTop = keep(loadState("stack_top"), "unsafe.top.kept");
    KeptLimit = keep(loadState("stack_limit"), "unsafe.limit.kept");
    resetAt(Places);
  }
  if (!Dynamic.empty())
    moveDynamicSlots();
  if (HasFrame)
    popAtReturns(Top);
}

unsigned lowerUnsafeFrame(Function &F) {
  FrameLowering Lowering(F);
  Lowering.run();
  return Lowering.slotsMoved();
}

} // namespace stockade
