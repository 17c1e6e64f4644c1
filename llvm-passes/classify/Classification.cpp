// The passes that only hand the Classification on, or drop it.

#include "classify/Classification.h"

#include "classify/Apply.h"
#include "classify/Passes.h"
#include "marks/Marks.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses ApplyPass::run(Module &M, ModuleAnalysisManager &Analyses) {
  const auto &[Modelled, Verdict] = carried<Classification>(M, Analyses);
  applyVerdict(Modelled, Verdict);
  return PreservedAnalyses::none();
}

PreservedAnalyses
ForgetClassificationPass::run(Module &M, ModuleAnalysisManager &Analyses) {
  carried<Classification>(M, Analyses) = {};
  removeMarks(M, [](const CallBase &, Mark What) {
    return What.Kind == MarkKind::Lent;
  });
  return PreservedAnalyses::none();
}

} // namespace stockade
