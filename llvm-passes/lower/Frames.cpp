// A function reserves room for its unsafe slots on the machine stack, and keeps
// them at the same place in that stack's mirror. It changes no state, so there
// is nothing to undo however it ends, and whatever stack it runs on. Plain data
// and held slots each have a mirror of their own.

#include "abi/Abi.h"
#include "lower/Census.h"
#include "lower/Passes.h"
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
/// Larger than any stack, and smaller than the address of one. A reservation of
/// this size meets the stack's guard, where a larger one could wrap around.
static constexpr uint64_t LargestReservation = uint64_t{1} << 39;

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
  FrameLowering(Function &F, Mirror In) : F(F), In(In), B(F.getContext()) {}
  void run();
  unsigned slotsMoved() const { return Static.size() + Dynamic.size(); }

private:
  void takeTaggedSlots();
  Value *reserve(AllocaInst *Place, Value *Bytes, Align Alignment);
  void moveStaticSlots();
  void moveDynamicSlot(AllocaInst &Slot);

  Function &F;
  Mirror In;
  IRBuilder<> B;
  SmallVector<AllocaInst *> Static;
  SmallVector<AllocaInst *> Dynamic;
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

void FrameLowering::takeTaggedSlots() {
  SmallPtrSet<const Value *, 8> Tagged;
  for (SlotTag *Tag : collect<SlotTag>(F)) {
    if (Tag->mirror() != In)
      continue;
    SmallVector<const Value *> Objects;
    getUnderlyingObjects(Tag->slot(), Objects, nullptr, /*MaxLookup=*/0);
    Tagged.insert_range(Objects);
    Tag->eraseFromParent();
  }
  if (Tagged.empty())
    return;
  for (AllocaInst *Slot : collect<AllocaInst>(F))
    if (Tagged.contains(Slot))
      (Slot->isStaticAlloca() ? Static : Dynamic).push_back(Slot);
}

/// A mirror keeps only the alignment of the stack.
static uint64_t paddingFor(Align Alignment) {
  return std::max(Alignment, StackAlignment).value() - StackAlignment.value();
}

/// Returns the mirror of the \p Bytes at \p Place, rounded up to \p Alignment.
Value *FrameLowering::reserve(AllocaInst *Place, Value *Bytes,
                              Align Alignment) {
  auto Load = [&](Type *Ty, StringRef Name) {
    return B.CreateLoad(Ty, runtimeThreadLocal(B, Name), shortName(Name));
  };
  Place->setAlignment(StackAlignment);
  Instruction *Next = &*B.GetInsertPoint();
  BasicBlock *Head = B.GetInsertBlock();
  Value *Address = B.CreatePtrToInt(Place, B.getInt64Ty());
  Value *Offset =
      B.CreateSub(Address, Load(B.getInt64Ty(), abi::symbol::StackStart));
  constexpr std::array Starts{abi::symbol::StackMirror,
                              abi::symbol::StackDataMirror,
                              abi::symbol::StackHeldMirror};
  Value *Usual = B.CreatePtrAdd(
      Load(B.getPtrTy(), Starts.at(static_cast<size_t>(In))), Offset);
  enterColdPath(
      B, B.CreateICmpULT(Offset, Load(B.getInt64Ty(), abi::symbol::StackSize)));
  CallInst *Found = callRuntime(B, abi::symbol::FindMirror, B.getPtrTy(),
                                {Place, Bytes}, CallingConv::PreserveAll);
  B.SetInsertPoint(Next->getParent(), Next->getParent()->begin());
  B.SetCurrentDebugLocation(Found->getDebugLoc());
  PHINode *Frame = B.CreatePHI(B.getPtrTy(), 2, "unsafe.frame");
  Frame->addIncoming(Usual, Head);
  Frame->addIncoming(Found, Found->getParent());
  if (Alignment <= StackAlignment)
    return Frame;
  return B.CreateIntrinsic(
      Intrinsic::ptrmask, {B.getPtrTy(), B.getInt64Ty()},
      {B.CreatePtrAdd(Frame, B.getInt64(paddingFor(Alignment))),
       B.getInt64(-Alignment.value())});
}

static void replaceSlot(AllocaInst &Slot, Value *Address) {
  Address->takeName(&Slot);
  Slot.replaceAllUsesWith(Address);
  Slot.eraseFromParent();
}

void FrameLowering::moveStaticSlots() {
  FrameLayout Layout = layOut(F, Static);
  for (AllocaInst *Slot : Static)
    eraseLifetimeMarkers(*Slot);
  auto MachineSlot = [&](Type *Ty, StringRef Name) {
    return new AllocaInst(Ty, 0, Name, F.getEntryBlock().begin());
  };
  uint64_t Bytes = Layout.Size + paddingFor(Layout.Alignment);
  AllocaInst *Place =
      MachineSlot(ArrayType::get(B.getInt8Ty(), Bytes), "unsafe.place");
  B.SetInsertPoint(gatherAllocas(F));
  B.SetCurrentDebugLocation(DebugLoc());
  Value *Frame = reserve(Place, B.getInt64(Bytes), Layout.Alignment);

  DIBuilder Debug(*F.getParent());
  AllocaInst *KeptFrame = nullptr;
  for (auto [Slot, Offset, End] : Layout.Slots) {
    if (!findDVRDeclares(Slot).empty() && isInt<32>(Offset)) {
      // A debugger finds the frame through a slot of the machine stack.
      if (!KeptFrame) {
        KeptFrame = MachineSlot(B.getPtrTy(), "unsafe.frame.debug");
        B.CreateStore(Frame, KeptFrame, /*isVolatile=*/true);
      }
      replaceDbgDeclare(Slot, KeptFrame, Debug, DIExpression::DerefBefore,
                        static_cast<int>(Offset));
    }
    replaceSlot(*Slot, B.CreatePtrAdd(Frame, B.getInt64(Offset)));
  }
}

void FrameLowering::moveDynamicSlot(AllocaInst &Slot) {
  eraseLifetimeMarkers(Slot);
  B.SetInsertPoint(&Slot);
  Value *Asked = saturatingProduct(
      B, B.CreateZExtOrTrunc(Slot.getArraySize(), B.getInt64Ty()),
      B.getInt64(F.getDataLayout().getTypeAllocSize(Slot.getAllocatedType())));
  // The runtime is never asked for nothing.
  Value *Bytes =
      B.CreateAdd(B.CreateBinaryIntrinsic(Intrinsic::umin, Asked,
                                          B.getInt64(LargestReservation)),
                  B.getInt64(paddingFor(Slot.getAlign()) + 1));
  AllocaInst *Place = B.CreateAlloca(B.getInt8Ty(), Bytes, "unsafe.place");
  replaceSlot(Slot, reserve(Place, Bytes, Slot.getAlign()));
}

void FrameLowering::run() {
  takeTaggedSlots();
  if (slotsMoved() == 0)
    return;
  F.removeFnAttr(Attribute::Memory);
  // Nothing else touches the reserved room, which must not skip the guard.
  F.addFnAttr("probe-stack", "inline-asm");
  if (!Static.empty())
    moveStaticSlots();
  gatherAllocas(F);
  for (AllocaInst *Slot : Dynamic)
    moveDynamicSlot(*Slot);
}

PreservedAnalyses LowerFramesPass::run(Module &M,
                                       ModuleAnalysisManager &Analyses) {
  Census &Counted = carried<Census>(M, Analyses);
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    unsigned Slots = collect<AllocaInst>(F).size();
    auto Move = [&](Mirror In, StringRef Flag) {
      FrameLowering Frame(F, In);
      Frame.run();
      if (Frame.slotsMoved() > 0 && !Flag.empty())
        defineFlag(M, Flag);
      return Frame.slotsMoved();
    };
    unsigned Moved = Move(Mirror::Unsafe, "");
    Moved += Move(Mirror::Data, abi::symbol::HasDataSlots);
    Move(Mirror::Held, abi::symbol::HasHeldSlots);
    Counted.Frames.push_back({F.getName().str(), Slots - Moved, Moved});
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
