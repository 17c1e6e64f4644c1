#include "c/Passes.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses ConfineFilePass::run(Module &M,
                                       ModuleAnalysisManager &Analyses) {
  const Triple &Target = M.getTargetTriple();
  if (Target.getArch() != Triple::x86_64 || !Target.isOSLinux() ||
      Target.isX32())
    return PreservedAnalyses::all();
  setSeparatelyCompiled(M);
  return Passes.run(M, Analyses);
}

} // namespace stockade
