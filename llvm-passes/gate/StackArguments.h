// Says how much of the stack a gate must copy when it changes stacks.

#ifndef STOCKADE_GATE_STACKARGUMENTS_H
#define STOCKADE_GATE_STACKARGUMENTS_H

#include <cstdint>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace stockade {

/// An upper bound on the bytes of arguments passed on the stack, a multiple of
/// 8. It is exact for the usual types, since foreign code sees what is copied.
uint64_t stackArgumentBytes(const llvm::CallBase &Call);
uint64_t stackArgumentBytes(const llvm::Function &F);

} // namespace stockade

#endif
