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
    : Plan(Plan), Tuned(Tuned), Budget(Whole.Budget),
      ThoroughSteps(std::min(Budget / 2, Tuned.ThoroughStepsPerStatement *
                                             countStatements(Whole))),
      SkimsFailures(countStatements(Whole) < Tuned.LargeProgram) {}

unsigned SetLimits::of(uint32_t Function, uint64_t StepsTaken) const {
  // Merging every object that a pointer is followed to ends the analysis
  // quickly and soundly.
  if (StepsTaken >= Budget)
    return 0;
  if (SkimsFailures && !Plan.isOrdinary(Function))
    return Tuned.SkimmingLimit;
  return StepsTaken < ThoroughSteps ? Tuned.ThoroughLimit : Tuned.HastyLimit;
}

} // namespace stockade::solver
