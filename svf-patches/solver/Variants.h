// Groups the instances of each function that can share one body, so that only
// those that differ in effect are cloned in the program.

#ifndef STOCKADE_SOLVER_VARIANTS_H
#define STOCKADE_SOLVER_VARIANTS_H

#include "solver/Placing.h"

namespace stockade::solver {

std::vector<flow::Variant> findVariants(Analysis &Solved,
                                        const Placing &Placed);

} // namespace stockade::solver

#endif
