// Turns the assembly that Rust programs contain without their authors' knowing
// into operations that the later passes understand and confine.

#ifndef STOCKADE_PREPARE_LIFTASSEMBLY_H
#define STOCKADE_PREPARE_LIFTASSEMBLY_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class Function;
} // namespace llvm

namespace stockade {

/// Makes a bare `syscall` instruction a call of the runtime, and says which
/// bytes the stores behind std's intrinsics write.
void liftAssembly(llvm::Function &F);

} // namespace stockade

#endif
