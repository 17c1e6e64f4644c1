#include "support/Options.h"
#include "classify/Apply.h"
#include "classify/Explain.h"
#include "classify/Passes.h"
#include "prepare/Normalise.h"
#include "classify/Solve.h"
#include "marks/Marks.h"
#include "classify/Observe.h"
#include "report/Passes.h"
#include "support/Annotations.h"
#include "support/Frames.h"
#include "support/Policy.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <chrono>
#include <map>
#include <set>

using namespace llvm;

namespace stockade {

static void addStamp(Module &M, StringRef Stamp) {
  Constant *Text = ConstantDataArray::getString(M.getContext(), Stamp);
  auto *Policy =
      new GlobalVariable(M, Text->getType(), true, GlobalValue::ExternalLinkage,
                         Text, PolicySymbol);
  Policy->setSection(".stockade");
  Policy->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, Policy);
}

static std::pair<model::Model, Solution>
analyse(Module &M, const Options &Given, bool SummariseFormatting) {
  model::Model Modelled = model::build(M, {SummariseFormatting, Given.Trusted});
  Modelled.Program.Name = Given.Program;
  Modelled.Program.Budget = Given.Budget;
  Modelled.Program.WantsRoutes |= !Given.Report.empty();
  Modelled.Program.WantsPredictions = Given.CheckAnalysis;
  Solution Solved = solve(Modelled.Program, Given.Solver);
  // Foreign code can reach the sinks as well, which the summary keeps apart.
  if (Solved.Verdict.Globals[model::AnyFormatter].Why == flow::Cause::Foreign)
    return analyse(M, Given, false);
  return {std::move(Modelled), std::move(Solved)};
}

static void enforceDemands(const model::Model &Modelled,
                           const flow::Verdict &Verdict, const Options &Given) {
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
    Safe += Each.IsHeap && Each.Because.Why == flow::Cause::None;
  }
  if (Safe * 100 < Given.MinSafePercent * Sites)
    failBuild(formatv("{0}% of the heap allocation sites of `{1}` are safe, "
                      "and stockade.toml asks for {2}%",
                      Safe * 100 / Sites, Given.Program, Given.MinSafePercent));
}

static void warnOfAssembly(Module &M, const model::Model &Modelled) {
  // Cargo compiles each dependency in its own folder.
  std::map<StringRef, std::set<std::string>> ByFolder;
  for (CallBase *Call : Modelled.WritingAssembly) {
    const DILocation *Frame = userFrame(*Call);
    ByFolder[Frame ? Frame->getDirectory() : ""].insert(positionOf(*Call));
  }
  for (const auto &Positions : make_second_range(ByFolder))
    warn(M.getContext(),
         "inline assembly that may write memory is not confined: " +
             *Positions.begin() +
             (Positions.size() > 1
                  ? formatv(" and {0} more", Positions.size() - 1).str()
                  : ""));
}

PreservedAnalyses ClassifyPass::run(Module &M,
                                    ModuleAnalysisManager &Analyses) {
  const Options &Given = Options::get();
  auto Start = std::chrono::steady_clock::now();
  prepare(M, Analyses, Given.Trusted);
  auto [Modelled, Solved] = analyse(M, Given, true);
  const flow::Verdict &Verdict = Solved.Verdict;
  if (sys::Process::GetEnv("STOCKADE_LOG").value_or("").find("analysis") !=
      std::string::npos) {
    std::chrono::duration<double> Taken =
        std::chrono::steady_clock::now() - Start;
    errs() << formatv("stockade: analysed `{0}`: {1} instructions, {2} steps, "
                      "{3:f1} s, {4} MiB\n",
                      Given.Program, M.getInstructionCount(), Verdict.Steps,
                      Taken.count(), Solved.PeakKibibytes / 1024);
  }
  enforceDemands(Modelled, Verdict, Given);
  warnOfAssembly(M, Modelled);
  if (Given.CheckAnalysis)
    observeWrites(M, Modelled, Verdict);
  applyVerdict(Modelled, Verdict);
  addStamp(M, Given.Stamp);
  reportClassification(M, Analyses, Modelled, Verdict);
  removeAllMarks(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
