// Spreads the unsafe heap over the arenas, by the crate that allocates.

#ifndef STOCKADE_MODEL_ARENAS_H
#define STOCKADE_MODEL_ARENAS_H

#include "abi/Abi.h"

#include "llvm/IR/Instruction.h"

namespace stockade::model {

/// A flow's number for the arenas of the crate that wrote \p I. 0 for std.
uint32_t arenaOfAuthor(const llvm::Instruction &I);

/// The arena of an unsafe \p Object for which the solver has \p Chosen a
/// number, or the first of a pair.
abi::Arena arenaOfObject(const llvm::Instruction &Object, uint32_t Chosen);

} // namespace stockade::model

#endif
