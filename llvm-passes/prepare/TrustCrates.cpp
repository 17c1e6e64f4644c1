#include "marks/Marks.h"
#include "prepare/Passes.h"
#include "support/Options.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses TrustCratesPass::run(Module &M, ModuleAnalysisManager &) {
  removeMarks(M, [](const CallBase &, Mark What) {
    using enum abi::Mark;
    if (is_contained({Indexed, Unwritten}, What.Kind) &&
        !Options::get().HasArenas)
      return true;
    bool IsAboutTrust = is_contained(
        {Untrusted, Suspect, Contents, Spans, Requires, Indexed, Unwritten},
        What.Kind);
    return IsAboutTrust && is_contained(Options::get().Trusted, What.Label);
  });
  return PreservedAnalyses::none();
}

} // namespace stockade
