#include "classify/Solve.h"

#include "classify/Explain.h"
#include "flow/File.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace stockade {

Solution solve(flow::Program &Program, const std::string &Solver) {
  SmallString<128> Folder;
  if (std::error_code Error =
          sys::fs::createUniqueDirectory("stockade", Folder))
    failBuild("cannot make a temporary folder: " + Error.message());
  std::string Input = (Folder + "/flow").str(),
              Output = (Folder + "/verdict").str();

  flow::Verdict Verdict;
  std::string Problem;
  std::optional<sys::ProcessStatistics> Used;
  if (!flow::save(Program, Input))
    Problem = "cannot write " + Input;
  else if (int Status = sys::ExecuteAndWait(Solver, {Solver, Input, Output},
                                            std::nullopt, {}, 0, 0, &Problem,
                                            nullptr, &Used))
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

} // namespace stockade
