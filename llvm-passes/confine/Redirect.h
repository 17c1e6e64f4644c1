// The branch-free forms of confinement, which force a write into the region
// instead of testing it.

#ifndef STOCKADE_CONFINE_REDIRECT_H
#define STOCKADE_CONFINE_REDIRECT_H

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace stockade {

/// Makes each write of \p Checked that needs no check under the policy go
/// through a `stockade.redirect`, and clears its annotation. They must be in
/// the order of their function.
void redirectWrites(llvm::ArrayRef<llvm::Instruction *> Checked);

/// Expands the markers, and returns how many there were.
unsigned lowerRedirects(llvm::Function &F);

} // namespace stockade

#endif
