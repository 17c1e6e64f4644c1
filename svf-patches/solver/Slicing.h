// Removes the statements that cannot affect a verdict.

#ifndef STOCKADE_SOLVER_SLICING_H
#define STOCKADE_SOLVER_SLICING_H

#include "flow/Flow.h"

namespace stockade::solver {

/// The functions with each callee ahead of its direct callers, as far as
/// recursion allows.
std::vector<uint32_t> calleesFirst(const flow::Program &Program);

void slice(flow::Program &Program);

} // namespace stockade::solver

#endif
