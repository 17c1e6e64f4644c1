// Functions that only call another.

#ifndef STOCKADE_C_FORWARDING_H
#define STOCKADE_C_FORWARDING_H

#include "llvm/IR/Instructions.h"

namespace stockade {

/// Gives \p From a body that passes all its arguments to \p To.
llvm::CallInst &emitForwarding(llvm::Function &From, llvm::FunctionCallee To);

} // namespace stockade

#endif
