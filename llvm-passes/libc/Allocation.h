// Recognises the calls that obtain, resize or release memory.

#ifndef STOCKADE_LIBC_ALLOCATION_H
#define STOCKADE_LIBC_ALLOCATION_H

#include <cstdint>

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace stockade {

/// A call that acts on an existing block takes it as argument 0.
enum class AllocationKind : std::uint8_t {
  None,
  RustAlloc,       ///< (size, align)
  RustAllocZeroed, ///< (size, align)
  RustRealloc,     ///< (block, size, align, new size)
  RustDealloc,     ///< (block, size, align)
  Allocate,        ///< malloc, calloc, aligned_alloc, memalign
  AllocateInto, ///< posix_memalign, which stores the block through argument 0
  Reallocate,   ///< realloc
  Free,         ///< free
  Map,          ///< mmap, mmap64
  Remap,        ///< mremap
  Unmap,        ///< munmap
  AlterMapping, ///< mprotect, madvise
};

/// The runtime's replacements have the kind of the libc function they replace.
AllocationKind allocationKind(const llvm::Function &Callee);
AllocationKind allocationKind(const llvm::CallBase &Call);

/// Whether the call makes a new object, and so may be given a class.
bool createsObject(AllocationKind Kind);
/// Whether it frees or reallocates the heap block in argument 0.
bool releasesBlock(AllocationKind Kind);
/// Whether the result is the block in argument 0, resized.
bool resizesObject(AllocationKind Kind);
bool isRustAllocator(AllocationKind Kind);
bool isMappingCall(AllocationKind Kind);

} // namespace stockade

#endif
