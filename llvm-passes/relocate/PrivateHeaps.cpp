#include "relocate/PrivateHeaps.h"

#include "abi/Abi.h"
#include "support/Emit.h"
#include "support/Runtime.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace stockade {

using enum AllocationKind;

/// Leaves \p B on a path that \p Entry first takes if the thread has a mode.
static void enterIfInMode(IRBuilderBase &B, Function &Entry) {
  forgetInferences(Entry);
  B.SetInsertPoint(gatherAllocas(Entry));
  B.SetCurrentDebugLocation(artificialLocation(Entry));
  // The optimiser believes that allocation reads nothing that the program sets.
  Value *Mode = B.CreateLoad(
      B.getInt8Ty(), runtimeThreadLocal(B, abi::symbol::DomainHeapMode), true);
  enterColdPath(B, B.CreateIsNull(Mode));
}

static void returnIf(IRBuilderBase &B, Value *Condition, Value *Result) {
  Instruction *Next = &*B.GetInsertPoint();
  Instruction *End = SplitBlockAndInsertIfThen(Condition, Next, true);
  ReplaceInstWithInst(End, ReturnInst::Create(B.getContext(), Result));
  B.SetInsertPoint(Next);
}

static void divertAllocation(Function &Allocate, bool Zeroed) {
  IRBuilder<> B(Allocate.getContext());
  enterIfInMode(B, Allocate);
  Value *Block = callRuntime(
      B, abi::symbol::DomainAlloc, B.getPtrTy(),
      {Allocate.getArg(0), Allocate.getArg(1), B.getInt64(Zeroed ? 1 : 0)});
  returnIf(B,
           B.CreateICmpNE(B.CreatePtrToInt(Block, B.getInt64Ty()),
                          B.getInt64(abi::Declined)),
           Block);
}

static void wipeBeforeRelease(Function &Release) {
  IRBuilder<> B(Release.getContext());
  enterIfInMode(B, Release);
  callRuntime(B, abi::symbol::DomainWipe, B.getVoidTy(),
              {Release.getArg(0), Release.getArg(1)});
}

/// The allocator would leave the old block's contents behind. The new one must
/// come from it too, as it may belong to a value outside the vault.
static void moveInsteadOfResizing(Function &Resize, Function &Allocate,
                                  Function &Release) {
  IRBuilder<> B(Resize.getContext());
  enterIfInMode(B, Resize);
  Value *Block = Resize.getArg(0), *Size = Resize.getArg(1);
  Value *Alignment = Resize.getArg(2), *NewSize = Resize.getArg(3);
  auto Call = [&](Function &Callee, ArrayRef<Value *> Args) {
    CallInst *Made = B.CreateCall(&Callee, Args);
    Made->setCallingConv(Callee.getCallingConv());
    return Made;
  };
  Value *Moved = Call(Allocate, {NewSize, Alignment});
  returnIf(B, B.CreateIsNull(Moved), Moved);
  B.CreateMemCpy(Moved, Align(1), Block, Align(1),
                 B.CreateBinaryIntrinsic(Intrinsic::umin, Size, NewSize));
  Call(Release, {Block, Size, Alignment});
  returnIf(B, B.getTrue(), Moved);
}

void obeyHeapMode(const RustAllocator &Entries) {
  auto Defined = [&](AllocationKind Kind) -> Function * {
    auto Found = Entries.find(Kind);
    return Found != Entries.end() && Found->second &&
                   !Found->second->isDeclaration()
               ? Found->second
               : nullptr;
  };
  Function *Allocate = Defined(RustAlloc), *Release = Defined(RustDealloc);
  if (!Allocate || !Release)
    return;
  if (Function *Resize = Defined(RustRealloc)) {
    ValueToValueMapTy Map;
    Function *Undiverted = CloneFunction(Allocate, Map);
    Undiverted->setLinkage(GlobalValue::InternalLinkage);
    moveInsteadOfResizing(*Resize, *Undiverted, *Release);
  }
  divertAllocation(*Allocate, false);
  if (Function *AllocateZeroed = Defined(RustAllocZeroed))
    divertAllocation(*AllocateZeroed, true);
  wipeBeforeRelease(*Release);
}

} // namespace stockade
