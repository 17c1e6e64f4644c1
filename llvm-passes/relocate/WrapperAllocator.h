// Makes an unsafe twin of a global allocator that wraps libc's.

#ifndef STOCKADE_RELOCATE_WRAPPERALLOCATOR_H
#define STOCKADE_RELOCATE_WRAPPERALLOCATOR_H

#include "support/Annotations.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace stockade {

/// If every block that \p Entries return has just come from libc, clones the
/// functions that it passes through, annotates the libc calls at the bottom as
/// of that class and arena, and returns the clone of each function.
///
/// Returns nothing for an allocator that may return memory it has kept, since
/// that could be of either class.
llvm::DenseMap<llvm::Function *, llvm::Function *>
cloneIfWrapper(llvm::ArrayRef<llvm::Function *> Entries, MemoryClass Class,
               abi::Arena In);

/// Whether the global allocator gets any memory from `malloc` and its kin.
bool allocatorCallsLibc(llvm::Module &M);

} // namespace stockade

#endif
