#include "optimise/Passes.h"

#include "llvm/IR/DebugInfo.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses DropLineTablesPass::run(Module &M, ModuleAnalysisManager &) {
  StripDebugInfo(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
