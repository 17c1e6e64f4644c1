#include "abi/Abi.h"
#include "marks/Marks.h"
#include "relocate/Passes.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

/// std asks whether a new thread has a signal stack, and maps one if not.
static bool isQuestionOfStd(const CallBase &Call) {
  return !foreignCaller(Call) && !Call.arg_empty() &&
         isa<ConstantPointerNull>(Call.getArgOperand(0));
}

PreservedAnalyses LendSignalStackPass::run(Module &M, ModuleAnalysisManager &) {
  Function *Libc = M.getFunction("sigaltstack");
  if (!Libc || Options::get().IsLibrary)
    return PreservedAnalyses::all();
  for (User *Using : Libc->users())
    if (auto *Call = dyn_cast<CallBase>(Using);
        Call && Call->getCalledOperand() == Libc && isQuestionOfStd(*Call)) {
      IRBuilder<> B(Call);
      callRuntime(B, abi::symbol::LendSignalStack, B.getVoidTy(), {});
    }
  return PreservedAnalyses::none();
}

} // namespace stockade
