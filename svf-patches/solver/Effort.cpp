#include "solver/Effort.h"

#include <algorithm>

namespace stockade::solver {

static uint64_t countStatements(const flow::Program &Whole) {
  uint64_t Statements = 0;
  for (const flow::Function &Each : Whole.Functions)
    Statements += Each.Body.size();
  return Statements;
}

uint64_t copyingAllowance(const flow::Program &Whole, const Tuning &Tuned) {
  // What it costs to solve a statement that is copied, at the least.
  constexpr uint64_t StepsPerStatement = 100;
  return std::min(Whole.Budget / StepsPerStatement,
                  Tuned.Growth * countStatements(Whole) +
                      Tuned.ExtraStatements);
}

SetLimits::SetLimits(const flow::Program &Whole, const CloningPlan &Plan,
                     const Tuning &Tuned)
    : Plan(Plan), Tuned(Tuned),
      IsLarge(countStatements(Whole) >= Tuned.LargeProgram) {
  auto After = [&](uint64_t StepsPerStatement) {
    return std::min(Whole.Budget / 2,
                    StepsPerStatement * countStatements(Whole));
  };
  uint64_t Thorough = After(Tuned.ThoroughStepsPerStatement);
  Starts = {IsLarge
                ? std::min(Thorough, After(Tuned.DependencyStepsPerStatement))
                : Thorough,
            Thorough, Whole.Budget / 4 * 3};
  advance(0);
}

bool SetLimits::advance(uint64_t StepsTaken) {
  auto Due = static_cast<Pace>(std::ranges::upper_bound(Starts, StepsTaken) -
                               Starts.begin());
  return std::exchange(Now, Due) != Due;
}

SetLimit SetLimits::of(const Graph::Crowd &Crowding) const {
  // Merging every object that is followed, or that shares a set, ends the
  // analysis quickly and soundly.
  if (isSpent())
    return Crowding.IsFollowed ? SetLimit{0, 0, 1} : SetLimit{1, 1, 1};
  auto Until = [&](Pace Falls) {
    return static_cast<uint32_t>(Now < Falls ? Tuned.ThoroughLimit
                                             : Tuned.HastyLimit);
  };
  if (IsLarge)
    return {Until(Pace::Hasty), Until(Pace::HastyWithOthers),
            static_cast<uint32_t>(Tuned.ConstantLimit)};
  if (!Crowding.IsFollowed)
    return {NoLimit, NoLimit, NoLimit};
  // The code that reports a panic is in every program, and takes as long to
  // follow thoroughly as a small program takes to link.
  uint32_t Most = Plan.isOrdinary(Crowding.Owner) ? Until(Pace::Hasty)
                                                  : Tuned.SkimmingLimit;
  return {Most, Most, NoLimit};
}

} // namespace stockade::solver
