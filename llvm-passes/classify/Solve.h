// Runs the solver's process on a model.

#ifndef STOCKADE_CLASSIFY_SOLVE_H
#define STOCKADE_CLASSIFY_SOLVE_H

#include "flow/Flow.h"

namespace stockade {

/// Fails the build if the solver does.
flow::Verdict solve(flow::Program &Program, const std::string &Solver);

} // namespace stockade

#endif
