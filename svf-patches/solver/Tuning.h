// The thresholds that trade precision for time. A build uses these values. A
// test lowers them, to reach with a small flow what only large programs do.

#ifndef STOCKADE_SOLVER_TUNING_H
#define STOCKADE_SOLVER_TUNING_H

#include <cstdint>

namespace stockade::solver {

struct Tuning {
  /// The most objects that a set may hold: at first, after the thorough steps,
  /// and in the code that reports a small program's panics.
  uint64_t ThoroughLimit = 1000, HastyLimit = 50, SkimmingLimit = 6;
  uint64_t ThoroughStepsPerStatement = 400;
  /// In a large program, the objects of dependencies get fewer such steps, and
  /// constants have a limit too.
  uint64_t DependencyStepsPerStatement = 120, ConstantLimit = 16;
  /// A program is large from this many statements on.
  uint64_t LargeProgram = 30'000;

  /// After copying, a program may have Growth times its statements, and
  /// ExtraStatements more.
  uint64_t Growth = 6, ExtraStatements = 50'000;
  /// No callee of more statements is copied.
  uint64_t LargestCopy = 4096;
  /// Enough for the code that grows and frees a vector, or makes an
  /// `io::Error`.
  uint64_t SmallCopy = 130;

  uint64_t StepsBetweenSearches = 1'000'000;
  /// A cycle costs little unless members keep going round it.
  uint64_t TurnsOfBusyNode = 6;
  uint64_t StepsPerReport = 40'000'000;

  /// Calls Visit(name, field) with the names that `--set` takes.
  void fields(auto &&Visit) {
    Visit("thorough-limit", ThoroughLimit);
    Visit("hasty-limit", HastyLimit);
    Visit("skimming-limit", SkimmingLimit);
    Visit("thorough-steps-per-statement", ThoroughStepsPerStatement);
    Visit("dependency-steps-per-statement", DependencyStepsPerStatement);
    Visit("constant-limit", ConstantLimit);
    Visit("large-program", LargeProgram);
    Visit("growth", Growth);
    Visit("extra-statements", ExtraStatements);
    Visit("largest-copy", LargestCopy);
    Visit("small-copy", SmallCopy);
    Visit("steps-between-searches", StepsBetweenSearches);
    Visit("turns-of-busy-node", TurnsOfBusyNode);
    Visit("steps-per-report", StepsPerReport);
  }
};

} // namespace stockade::solver

#endif
