// Decides which calls get a copy of their callee to themselves.
//
// A function's size counts the callees that it would copy in turn. Calls copy
// their callee up to some size, the largest for which the whole program fits
// the budget, so a small program is analysed with nearly full context. In a
// large one the user's own calls get a larger size than those of dependencies.

#ifndef STOCKADE_SOLVER_CLONING_H
#define STOCKADE_SOLVER_CLONING_H

#include "flow/Flow.h"
#include "solver/Tuning.h"

#include <array>

namespace stockade::solver {

/// Makes the calls of a function count as the user's own if it takes the user's
/// state apart. A framework drops that state in code that nobody wrote.
void adoptCalls(flow::Program &Whole);

class CloningPlan {
public:
  /// \p Statements is how many the program may have after copying.
  CloningPlan(const flow::Program &Program, uint64_t Statements,
              const Tuning &Tuned);

  /// \p IsOwn says that the call is made by, or on behalf of, the user's code.
  bool clones(uint32_t Caller, uint32_t Callee, bool IsOwn) const;
  bool isOrdinary(uint32_t Function) const { return IsOrdinary[Function]; }
  uint64_t size(uint32_t Function, bool IsOwn) const {
    return Tiers[IsOwn].Sizes[Function];
  }

private:
  void findOrdinaryCode();
  /// Computes the sizes under the current thresholds, and returns their total.
  uint64_t measure();

  const flow::Program &Program;
  const Tuning &Tuned;
  std::vector<uint32_t> Order;
  std::vector<bool> IsRecursive;
  /// Reachable without a panic. The rest is not worth much of the budget.
  std::vector<bool> IsOrdinary;
  /// For the calls of dependencies, and for the user's own.
  struct Tier {
    uint64_t Threshold = 0;
    std::vector<uint64_t> Sizes;
  };
  std::array<Tier, 2> Tiers;
};

} // namespace stockade::solver

#endif
