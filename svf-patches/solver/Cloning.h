// Decides which calls get a copy of their callee to themselves.
//
// A function's size counts the callees that it would copy in turn. Calls copy
// their callee up to some size, the largest for which the whole program fits
// the budget, so a small program is analysed with nearly full context.

#ifndef STOCKADE_SOLVER_CLONING_H
#define STOCKADE_SOLVER_CLONING_H

#include "flow/Flow.h"

namespace stockade::solver {

class CloningPlan {
public:
  /// \p Statements is how many the program may have after copying.
  CloningPlan(const flow::Program &Program, uint64_t Statements);

  bool clones(uint32_t Caller, uint32_t Callee) const;
  bool isOrdinary(uint32_t Function) const { return IsOrdinary[Function]; }
  uint64_t size(uint32_t Function) const { return Sizes[Function]; }

private:
  void findOrdinaryCode();
  /// Computes the sizes under the current threshold, and returns their total.
  uint64_t measure();

  const flow::Program &Program;
  std::vector<uint32_t> Order;
  std::vector<bool> IsRecursive;
  /// Reachable without a panic. The rest is not worth much of the budget.
  std::vector<bool> IsOrdinary;
  std::vector<uint64_t> Sizes;
  uint64_t Threshold = 0;
};

} // namespace stockade::solver

#endif
