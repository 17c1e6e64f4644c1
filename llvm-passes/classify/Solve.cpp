// Runs the solver's process on a model.

#include "classify/Classification.h"
#include "classify/Passes.h"
#include "flow/File.h"
#include "support/Diagnostics.h"
#include "support/Options.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <chrono>

using namespace llvm;

namespace stockade {

namespace {
struct Solution {
  flow::Verdict Verdict;
  uint64_t PeakKibibytes = 0;
};
} // namespace

static Solution solve(flow::Program &Program, const Options &Given) {
  SmallString<128> Folder;
  if (std::error_code Error =
          sys::fs::createUniqueDirectory("stockade", Folder))
    failBuild("cannot make a temporary folder: " + Error.message());
  std::string Input = (Folder + "/flow").str(),
              Output = (Folder + "/verdict").str();

  SmallVector<StringRef> Command{Given.Solver, Input, Output};
  for (StringRef Setting : Given.Limits.OfSolver)
    Command.append({"--set", Setting});

  flow::Verdict Verdict;
  std::string Problem;
  std::optional<sys::ProcessStatistics> Used;
  if (!flow::save(Program, Input))
    Problem = "cannot write " + Input;
  else if (int Status = sys::ExecuteAndWait(Given.Solver, Command, std::nullopt,
                                            {}, 0, 0, &Problem, nullptr, &Used))
    Problem = Status > 0 ? "it exited with status " + std::to_string(Status)
                         : Problem;
  else if (!flow::load(Verdict, Output) ||
           Verdict.Globals.size() != Program.Globals.size())
    Problem = "its result is incomplete";
  std::ignore = sys::fs::remove_directories(Folder);

  if (StringRef(Problem).starts_with("Killed"))
    Problem += ", probably for lack of memory; lower `analysis.budget` in "
               "stockade.toml";
  if (!Problem.empty())
    failBuild("the solver failed, so `" + Program.Name +
              "` was not built: " + Problem);
  return {std::move(Verdict), Used ? Used->PeakMemory : 0};
}

static std::pair<model::Model, Solution> analyse(Module &M,
                                                 const Options &Given) {
  model::Model Modelled = model::build(M, {Given.Trusted});
  Modelled.Program.IsLibrary = Given.IsLibrary;
  Modelled.Program.Name = Given.Program;
  Modelled.Program.Budget = Given.Budget;
  Modelled.Program.WantsRoutes |= Given.reports();
  Modelled.Program.WantsPredictions = Given.CheckAnalysis;
  Solution Solved = solve(Modelled.Program, Given);
  return {std::move(Modelled), std::move(Solved)};
}

PreservedAnalyses SolvePass::run(Module &M, ModuleAnalysisManager &Analyses) {
  const Options &Given = Options::get();
  auto Start = std::chrono::steady_clock::now();
  auto [Modelled, Solved] = analyse(M, Given);
  if (sys::Process::GetEnv("STOCKADE_LOG").value_or("").find("analysis") !=
      std::string::npos) {
    std::chrono::duration<double> Taken =
        std::chrono::steady_clock::now() - Start;
    errs() << formatv("stockade: analysed `{0}`: {1} instructions, {2} steps, "
                      "{3:f1} s, {4} MiB\n",
                      Given.Program, M.getInstructionCount(),
                      Solved.Verdict.Steps, Taken.count(),
                      Solved.PeakKibibytes / 1024);
  }
  carried<Classification>(M, Analyses) = {std::move(Modelled),
                                          std::move(Solved.Verdict)};
  return PreservedAnalyses::all();
}

} // namespace stockade
