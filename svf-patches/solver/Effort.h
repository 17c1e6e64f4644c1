// How much work a program is worth. Every allowance grows in step with the
// program, which keeps the time roughly linear, and ends at the budget.

#ifndef STOCKADE_SOLVER_EFFORT_H
#define STOCKADE_SOLVER_EFFORT_H

#include "solver/Cloning.h"

namespace stockade::solver {

/// How many statements the program may have after copying.
uint64_t copyingAllowance(const flow::Program &Whole, const Tuning &Tuned);

/// The most objects that a pointer may reach before they are all merged.
class SetLimits {
public:
  SetLimits(const flow::Program &Whole, const CloningPlan &Plan,
            const Tuning &Tuned);
  unsigned of(uint32_t Function, uint64_t StepsTaken) const;

private:
  const CloningPlan &Plan;
  const Tuning &Tuned;
  uint64_t Budget, ThoroughSteps;
  /// The code that reports a panic is in every program, and takes as long to
  /// follow thoroughly as a small program takes to link.
  bool SkimsFailures;
};

} // namespace stockade::solver

#endif
