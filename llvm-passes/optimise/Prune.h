// Removes the checks and the moves that a proof makes unnecessary.

#ifndef STOCKADE_OPTIMISE_PRUNE_H
#define STOCKADE_OPTIMISE_PRUNE_H

#include "confine/Address.h"

namespace stockade {

/// Returns whether \p F has any checks or unsafe slots to consider.
bool pruneChecks(llvm::Function &F, Proof Allowed);

} // namespace stockade

#endif
