// How much work a program is worth. Every allowance grows in step with the
// program, which keeps the time roughly linear, and ends at the budget.

#ifndef STOCKADE_SOLVER_EFFORT_H
#define STOCKADE_SOLVER_EFFORT_H

#include "solver/Cloning.h"
#include "solver/Memory.h"

namespace stockade::solver {

/// How many statements the program may have after copying.
uint64_t copyingAllowance(const flow::Program &Whole, const Tuning &Tuned);

/// The most objects that a set may hold. The limits fall as steps are taken.
class SetLimits {
public:
  SetLimits(const flow::Program &Whole, const CloningPlan &Plan,
            const Tuning &Tuned);
  SetLimit of(const Graph::Crowd &Crowding) const;
  /// Returns whether the limits have just fallen.
  bool advance(uint64_t StepsTaken);
  /// What remains of the budget is needed to merge objects.
  bool isSpent() const { return Now == Pace::Spent; }

private:
  enum class Pace : uint8_t { Thorough, HastyWithOthers, Hasty, Spent };

  const CloningPlan &Plan;
  const Tuning &Tuned;
  bool IsLarge;
  /// The steps at which each pace after the first starts.
  std::array<uint64_t, 3> Starts{};
  Pace Now = Pace::Thorough;
};

} // namespace stockade::solver

#endif
