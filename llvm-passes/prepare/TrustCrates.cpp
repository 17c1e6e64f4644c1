#include "marks/Marks.h"
#include "prepare/Passes.h"
#include "support/Options.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses TrustCratesPass::run(Module &M, ModuleAnalysisManager &) {
  removeMarks(M, [](const CallBase &, Mark What) {
    bool IsAboutTrust = What.Kind == MarkKind::Untrusted ||
                        What.Kind == MarkKind::Suspect ||
                        What.Kind == MarkKind::Contents;
    return IsAboutTrust && is_contained(Options::get().Trusted, What.Label);
  });
  return PreservedAnalyses::none();
}

} // namespace stockade
