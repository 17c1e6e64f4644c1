// Finds what `Protected` values consist of.

#ifndef STOCKADE_SOLVER_GUARDING_H
#define STOCKADE_SOLVER_GUARDING_H

#include "solver/Analysis.h"

namespace stockade::solver {

/// The variables, and the blob, that are, hold, or can be reached from
/// \p Protected.
std::vector<Element> guardedBy(Memory &Heap, const Instance::Demand &Protected);

/// For each object, whether it is among those of any `Protected` value.
std::vector<bool> findGuarded(Analysis &Solved);

} // namespace stockade::solver

#endif
