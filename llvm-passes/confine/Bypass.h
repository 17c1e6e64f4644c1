// Calls that need the gate only on some of their runs.

#ifndef STOCKADE_CONFINE_BYPASS_H
#define STOCKADE_CONFINE_BYPASS_H

#include "llvm/IR/IRBuilder.h"

namespace stockade {

/// Whether \p Target lies in the section of confined code.
llvm::Value *isConfined(llvm::IRBuilderBase &B, llvm::Value *Target);

/// Makes a copy of the gated \p Call, without its annotations, run in its place
/// where \p IsSafe holds.
void bypassGateIf(llvm::CallBase &Call, llvm::Value *IsSafe);

} // namespace stockade

#endif
