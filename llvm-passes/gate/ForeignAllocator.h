// Lets the runtime recognise a global allocator that is written in C.

#ifndef STOCKADE_GATE_FOREIGNALLOCATOR_H
#define STOCKADE_GATE_FOREIGNALLOCATOR_H

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace stockade {

/// If the global allocator gets its memory from a library other than libc,
/// marks its calls of such libraries, tells the runtime, and returns true.
bool markForeignAllocator(llvm::Module &M);

/// Says that \p Call runs handlers, of which some may be the allocator's.
void markRunsAllocatorHandlers(llvm::CallBase &Call);

} // namespace stockade

#endif
