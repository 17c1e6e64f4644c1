#include "solver/Effort.h"

#include <algorithm>

namespace stockade::solver {

static constexpr unsigned ThoroughLimit = 1000;
static constexpr unsigned HastyLimit = 50;
static constexpr unsigned SkimmingLimit = 6;
static constexpr uint64_t ThoroughStepsPerStatement = 400;
static constexpr uint64_t LargeProgram = 30'000;

static uint64_t countStatements(const flow::Program &Whole) {
  uint64_t Statements = 0;
  for (const flow::Function &Each : Whole.Functions)
    Statements += Each.Body.size();
  return Statements;
}

uint64_t copyingAllowance(const flow::Program &Whole) {
  constexpr uint64_t Growth = 6, ForAnyProgram = 50'000;
  // What it costs to solve a statement that is copied, at the least.
  constexpr uint64_t StepsPerStatement = 100;
  return std::min(Whole.Budget / StepsPerStatement,
                  Growth * countStatements(Whole) + ForAnyProgram);
}

SetLimits::SetLimits(const flow::Program &Whole, const CloningPlan &Plan)
    : Plan(Plan), Budget(Whole.Budget),
      ThoroughSteps(std::min(Budget / 2, ThoroughStepsPerStatement *
                                             countStatements(Whole))),
      SkimsFailures(countStatements(Whole) < LargeProgram) {}

unsigned SetLimits::of(uint32_t Function, uint64_t StepsTaken) const {
  // Merging every object that a pointer is followed to ends the analysis
  // quickly and soundly.
  if (StepsTaken >= Budget)
    return 0;
  if (SkimsFailures && !Plan.isOrdinary(Function))
    return SkimmingLimit;
  return StepsTaken < ThoroughSteps ? ThoroughLimit : HastyLimit;
}

} // namespace stockade::solver
