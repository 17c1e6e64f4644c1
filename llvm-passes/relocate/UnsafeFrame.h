// Moves the tagged slots of a function to the thread's unsafe stack.

#ifndef STOCKADE_RELOCATE_UNSAFEFRAME_H
#define STOCKADE_RELOCATE_UNSAFEFRAME_H

namespace llvm {
class Function;
} // namespace llvm

namespace stockade {

/// Must run on every function, because one without unsafe slots may still
/// catch an exception or a `longjmp` that abandons the frames of others.
/// Returns how many slots it moved.
unsigned lowerUnsafeFrame(llvm::Function &F);

} // namespace stockade

#endif
