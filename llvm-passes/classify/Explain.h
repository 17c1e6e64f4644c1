// Puts the solver's reasons into words.

#ifndef STOCKADE_CLASSIFY_EXPLAIN_H
#define STOCKADE_CLASSIFY_EXPLAIN_H

#include "model/Model.h"

namespace stockade {

/// Null if the point names no instruction.
llvm::Instruction *instructionAt(const model::Model &In, flow::Point Where);
/// Says, in indented lines, where an unsafe object is made and what exposes it.
std::string explain(const model::Model &In, const flow::Placement &Object);

} // namespace stockade

#endif
