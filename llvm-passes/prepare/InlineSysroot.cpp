#include "abi/Abi.h"
#include "marks/Marks.h"
#include "prepare/Passes.h"
#include "support/Options.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace stockade {

static constexpr StringLiteral UnoptimisedAttr = "stockade-unoptimised";

PreservedAnalyses NoteUnoptimisedPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (!F.isDeclaration())
      F.addFnAttr(UnoptimisedAttr);
  return PreservedAnalyses::all();
}

static bool isWorthInlining(const Function &Callee, const Function &Caller) {
  auto Features = [](const Function &F) {
    return F.getFnAttribute("target-features");
  };
  return !Callee.hasFnAttribute(abi::attribute::DefiningCrate) &&
         !Callee.hasFnAttribute(Attribute::NoInline) &&
         !Callee.doesNotReturn() && Features(Callee) == Features(Caller) &&
         Callee.getInstructionCount() <= Options::get().Limits.LargestInlined;
}

PreservedAnalyses InlineSysrootPass::run(Module &M,
                                         ModuleAnalysisManager &Analyses) {
  if (none_of(M, [](Function &F) { return F.hasFnAttribute(UnoptimisedAttr); }))
    return PreservedAnalyses::all();
  auto &PerFunction =
      Analyses.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
  FunctionPassManager Tidy;
  Tidy.addPass(SROAPass(SROAOptions::PreserveCFG));
  Tidy.addPass(EarlyCSEPass());
  Tidy.addPass(SimplifyCFGPass());
  Tidy.addPass(DropSafeMarksPass());
  Tidy.addPass(SROAPass(SROAOptions::PreserveCFG));

  SmallVector<Function *> CalleesFirst;
  CallGraph Calls(M);
  for (auto Cycle = scc_begin(&Calls); !Cycle.isAtEnd(); ++Cycle)
    for (CallGraphNode *Member : *Cycle)
      if (Function *F = Member->getFunction();
          F && !F->isDeclaration() && F->hasFnAttribute(UnoptimisedAttr))
        CalleesFirst.push_back(F);

  SmallPtrSet<Function *, 32> Done;
  for (Function *F : CalleesFirst) {
    SmallVector<CallBase *> Chosen;
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I);
          Call && Done.contains(Call->getCalledFunction()) &&
          isWorthInlining(*Call->getCalledFunction(), *F))
        Chosen.push_back(Call);
    for (CallBase *Call : Chosen) {
      InlineFunctionInfo Unused;
      InlineFunction(*Call, Unused);
    }
    PerFunction.invalidate(*F, PreservedAnalyses::none());
    Tidy.run(*F, PerFunction);
    Done.insert(F);
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
