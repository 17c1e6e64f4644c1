// A loop with a second exit is not vectorised. LLVM's pipeline for a crate
// would move such an exit out, but ours are added later, and the pipeline for
// the whole program does not.

#include "abi/Abi.h"
#include "optimise/Passes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SimpleLoopUnswitch.h"

using namespace llvm;

namespace stockade {

static bool isRefusal(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && isa<UnreachableInst>(Call->getNextNode()) &&
         is_contained<StringRef>(
             {abi::symbol::RefusePromise, abi::symbol::RefuseRange},
             Call->getCalledOperand()->getName());
}

PreservedAnalyses UnswitchRefusalsPass::run(Function &F,
                                            FunctionAnalysisManager &Analyses) {
  if (none_of(instructions(F), isRefusal))
    return PreservedAnalyses::all();
  LoopPassManager Passes;
  // This turns a test of the counter into one of its last value.
  Passes.addPass(IndVarSimplifyPass());
  Passes.addPass(SimpleLoopUnswitchPass());
  return createFunctionToLoopPassAdaptor(std::move(Passes)).run(F, Analyses);
}

} // namespace stockade
