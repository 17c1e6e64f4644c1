// For the checking mode: what a finished analysis says that each write may hit.

#ifndef STOCKADE_SOLVER_PREDICTIONS_H
#define STOCKADE_SOLVER_PREDICTIONS_H

#include "solver/Analysis.h"

namespace stockade::solver {

void predict(Analysis &Solved, flow::Verdict &Into);

} // namespace stockade::solver

#endif
