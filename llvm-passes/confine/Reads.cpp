#include "confine/Arithmetic.h"
#include "confine/Passes.h"
#include "confine/Sites.h"
#include "marks/Marks.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {

/// In Rust the read may be far from the arithmetic, and in safe code. In C all
/// code is untrusted, but the optimiser may have computed a pointer in advance.
static Use *indexedOperand(Instruction &I, bool IsC) {
  if (!IsC)
    return isMark(I, MarkKind::Indexed) ? &I.getOperandUse(0) : nullptr;
  if (auto *Copy = dyn_cast<MemTransferInst>(&I))
    return &Copy->getRawSourceUse();
  return isa<LoadInst>(I) ? &I.getOperandUse(0) : nullptr;
}

static void confineReads(Function &F, SiteTable &Sites, bool IsC) {
  SmallVector<Use *> Operands;
  for (Instruction &I : instructions(F))
    if (Use *Pointer = indexedOperand(I, IsC);
        Pointer && (*Pointer)->getType()->getPointerAddressSpace() == 0)
      Operands.push_back(Pointer);
  if (Operands.empty())
    return;
  gatherAllocas(F);
  if (IsC)
    keepMergedSteps(
        map_to_vector(Operands, [](Use *Pointer) { return Pointer->get(); }));
  for (Use *Pointer : Operands) {
    Linear Address = Linear::of(*Pointer, F.getDataLayout());
    // The optimiser could yet drop a mask in Rust.
    Value *Base =
        IsC ? baseOfRead(Address) : baseOfStep(Address, Proof::Constants);
    if (!Base)
      continue;
    auto &At = *cast<Instruction>(Pointer->getUser());
    if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
      Step->dropPoisonGeneratingFlags();
    IRBuilder<> B(&At);
    testArena(B, Base, *Pointer,
              Sites.siteOf(At, IsC ? abi::Access::Read : abi::Access::Index));
  }
}

PreservedAnalyses ConfineReadsPass::run(Module &M, ModuleAnalysisManager &) {
  if (!Options::get().HasArenas)
    return PreservedAnalyses::all();
  SiteTable Sites(M);
  for (Function &F : M)
    confineReads(F, Sites, isSeparatelyCompiled(M));
  return PreservedAnalyses::none();
}

} // namespace stockade
