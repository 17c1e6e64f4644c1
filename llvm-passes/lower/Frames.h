// Moves the tagged slots of a function to the mirror of the machine stack.

#ifndef STOCKADE_LOWER_FRAMES_H
#define STOCKADE_LOWER_FRAMES_H

namespace llvm {
class Function;
} // namespace llvm

namespace stockade {

/// Returns how many slots it moved.
unsigned lowerUnsafeFrame(llvm::Function &F);

} // namespace stockade

#endif
