#include "abi/Abi.h"
#include "confine/Arithmetic.h"
#include "lower/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stockade {

static Value *keptIn(KeepCall &Marker, Value *Base) {
  IRBuilder<> B(&Marker);
  BasicBlock *Head = Marker.getParent();
  Value *Pointer = Marker.pointer();
  enterColdPath(B, StaysCall::create(B, Base, Pointer));
  // The program may not use the pointer, which may then be poison.
  CallInst *Diverted =
      callRuntime(B, abi::symbol::KeepInArena, B.getPtrTy(),
                  {B.CreateFreeze(Base), B.CreateFreeze(Pointer)},
                  CallingConv::PreserveAll);
  Diverted->addFnAttr(Attribute::Cold);
  B.SetInsertPoint(&Marker);
  PHINode *Kept = B.CreatePHI(B.getPtrTy(), 2, "kept");
  Kept->addIncoming(Pointer, Head);
  Kept->addIncoming(Diverted, Diverted->getParent());
  return Kept;
}

PreservedAnalyses LowerKeepsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    SmallVector<KeepCall *> Markers = collect<KeepCall>(F);
    if (!Markers.empty())
      gatherAllocas(F);
    for (KeepCall *Marker : Markers) {
      Value *Base =
          baseOfStep(Linear::of(Marker->pointer(), M.getDataLayout()));
      Marker->replaceAllUsesWith(Base ? keptIn(*Marker, Base)
                                      : Marker->pointer());
      Marker->eraseFromParent();
    }
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
