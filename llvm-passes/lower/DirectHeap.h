// Spares a program without vaults and domains the tests that the runtime's
// allocation functions make for their private heaps.

#ifndef STOCKADE_LOWER_DIRECTHEAP_H
#define STOCKADE_LOWER_DIRECTHEAP_H

#include "llvm/IR/Module.h"

namespace stockade {

/// \p M must be the whole program, optimised: LLVM does not know the functions
/// that it calls afterwards.
void callHeapsDirectly(llvm::Module &M);

} // namespace stockade

#endif
