// The text form of the points-to sets. docs/solver.md describes it.

#ifndef STOCKADE_SOLVER_PRINTSETS_H
#define STOCKADE_SOLVER_PRINTSETS_H

#include "flow/Names.h"
#include "solver/Analysis.h"

#include <iosfwd>

namespace stockade::solver {

/// \p Solved must have been told to keep its values.
void printSets(std::ostream &Out, Analysis &Solved, const flow::Speller &Spell);

} // namespace stockade::solver

#endif
