// Runs the solver's process on a model.

#ifndef STOCKADE_CLASSIFY_SOLVE_H
#define STOCKADE_CLASSIFY_SOLVE_H

#include "flow/Flow.h"

namespace stockade {

struct Solution {
  flow::Verdict Verdict;
  uint64_t PeakKibibytes = 0;
};

/// Fails the build if the solver does.
Solution solve(flow::Program &Program, const std::string &Solver);

} // namespace stockade

#endif
