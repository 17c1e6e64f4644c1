#include "confine/Arithmetic.h"
#include "confine/Passes.h"
#include "confine/Sites.h"
#include "marks/Marks.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"
#include "support/Writes.h"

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

/// Whether \p Pointer is only compared, or written with a check. Such a write
/// has its own test of the arena, and a more exact report.
static bool isNeverRead(Value &Pointer, unsigned Depth = 0) {
  constexpr unsigned Deepest = 8;
  return Depth < Deepest &&
         all_of(
             Pointer.uses(),
             [&](Use &Operand) {
               auto &Using = *cast<Instruction>(Operand.getUser());
               if (isa<ICmpInst, FitsCall>(Using) ||
                   isMark(Using, MarkKind::Spans))
                 return true;
               if (isa<GetElementPtrInst>(Using) ||
                   isMark(Using, MarkKind::Untrusted) ||
                   isMark(Using, MarkKind::Indexed))
                 return isNeverRead(Using, Depth + 1);
               if (auto *Call = dyn_cast<CallBase>(&Using);
                   Call && Call->getCalledOperand()->getName() ==
                               abi::symbol::RefuseRange)
                 return true;
               return isChecked(Using) &&
                      any_of(writesOf(Using), [&](const Write &Written) {
                        return Written.Pointer == &Operand;
                      });
             });
}

static void confineReads(Function &F, SiteTable &Sites, bool IsC) {
  for (CallBase *Call : collect<CallBase>(F))
    if (isMark(*Call, MarkKind::Indexed) && isNeverRead(*Call))
      removeMark(*Call);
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
