#include "classify/Classification.h"
#include "classify/Explain.h"
#include "classify/Passes.h"
#include "support/Diagnostics.h"
#include "support/Options.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses EnforceDemandsPass::run(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  const auto &[Modelled, Verdict] = carried<Classification>(M, Analyses);
  const Options &Given = Options::get();
  if (!Verdict.Breaches.empty()) {
    const flow::Breach &First = Verdict.Breaches.front();
    // Name the user's line, not the method of `Protected` that was inlined
    // there.
    Instruction &Demand = *instructionAt(Modelled, First.Demand);
    if (const DILocation *Method = Demand.getDebugLoc();
        Method && Method->getInlinedAt())
      Demand.setDebugLoc(Method->getInlinedAt());
    failBuild("a `Protected` value would be in unsafe memory\n  --> " +
              positionOf(Demand) + ": it is protected here\n" +
              StringRef(explain(Modelled, First.Object)).rtrim());
  }
  uint64_t Sites = 0, Safe = 0;
  for (const flow::Placement &Each : Verdict.Placements) {
    Sites += Each.IsHeap;
    Safe += Each.IsHeap && Each.In != flow::Class::Unsafe;
  }
  if (Safe * 100 < Given.MinSafePercent * Sites)
    failBuild(formatv("{0}% of the heap allocation sites of `{1}` are safe, "
                      "and stockade.toml asks for {2}%",
                      Safe * 100 / Sites, Given.Program, Given.MinSafePercent));
  return PreservedAnalyses::all();
}

} // namespace stockade
