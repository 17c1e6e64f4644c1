#include "c/Passes.h"
#include "confine/Sites.h"
#include "support/Markers.h"

#include <pthread.h>

using namespace llvm;

namespace stockade {

PreservedAnalyses CheckLocksPass::run(Module &M, ModuleAnalysisManager &) {
  SiteTable Sites(M);
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (Call->getCalledOperand()->getName().starts_with("pthread_mutex_")) {
        IRBuilder<> B(Call);
        CheckCall::create(
            B, Call->getArgOperand(0), B.getInt64(sizeof(pthread_mutex_t)),
            Sites.siteOf(*Call, abi::Access::Libc, Trust::Untrusted));
      }
  return PreservedAnalyses::none();
}

} // namespace stockade
