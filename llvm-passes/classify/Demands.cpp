#include "classify/Classification.h"
#include "classify/Explain.h"
#include "classify/Passes.h"
#include "support/Diagnostics.h"
#include "support/Frames.h"
#include "support/Options.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stockade {

/// The user's line, not the method of `Protected` that was inlined there.
static std::string positionOfDemand(Instruction &Demand) {
  for (const DILocation *Method = Demand.getDebugLoc();
       Method && Method->getInlinedAt() &&
       crateOf(*Method->getScope()) == "stockade";
       Method = Method->getInlinedAt())
    Demand.setDebugLoc(Method->getInlinedAt());
  return positionOf(Demand);
}

static StringRef remedyFor(flow::Cause Why) {
  if (Why == flow::Cause::Crowded || Why == flow::Cause::Merged)
    return "keep the value in a `static`, or in a `Box` that an `Arc` or an "
           "`async` block owns, or raise `analysis.budget`";
  return "if that object only holds the value, put the value in a `Box`; "
         "otherwise give that code a copy, or trust its crate";
}

/// Each object once, with the first line that protects it.
static std::string describeBreaches(const model::Model &Modelled,
                                    ArrayRef<flow::Breach> Breaches) {
  StringSet<> Explained;
  SmallVector<std::string> Parts;
  for (const flow::Breach &Each : Breaches)
    if (std::string Chain = explain(Modelled, Each.Object);
        Explained.insert(Chain).second)
      Parts.push_back(
          formatv("a `Protected` value would be in unsafe memory\n"
                  "  --> {0}: it is protected here\n{1}  = help: {2}",
                  positionOfDemand(*instructionAt(Modelled, Each.Demand)),
                  Chain, remedyFor(Each.Object.Because.Why)));
  return join(Parts, "\n\n");
}

PreservedAnalyses EnforceDemandsPass::run(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  const auto &[Modelled, Verdict] = carried<Classification>(M, Analyses);
  const Options &Given = Options::get();
  if (!Verdict.Breaches.empty())
    failBuild(describeBreaches(Modelled, Verdict.Breaches));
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
