// Chooses the function that makes a Rust allocation which is not safe.

#ifndef STOCKADE_RELOCATE_PRODUCERS_H
#define STOCKADE_RELOCATE_PRODUCERS_H

#include "libc/Allocation.h"
#include "support/Annotations.h"

#include "llvm/ADT/DenseMap.h"

#include <map>

namespace llvm {
class Module;
class Value;
} // namespace llvm

namespace stockade {

using RustAllocator = std::map<AllocationKind, llvm::Function *>;

/// How the runtime's functions for an arena start. Has the linker add that
/// arena's heap.
std::string useArena(llvm::Module &M, abi::Arena In);

/// The runtime's functions for one class, or copies of a global allocator that
/// wraps `System`.
class Producers {
public:
  /// \p Custom is empty if the program has the default allocator. \p Used is
  /// any arena in which the program allocates.
  Producers(llvm::Module &M, MemoryClass Class, RustAllocator Custom,
            abi::Arena Used);

  bool wrapsAllocator() const { return !Wrapped.empty(); }
  /// A function of the type of \p Kind's entry, which allocates in the pair of
  /// arenas that starts at \p Pair. Only a wrapper has one that reallocates.
  llvm::Function *get(AllocationKind Kind, abi::Arena Pair,
                      const llvm::Value *Alignment);

private:
  llvm::Function *inArena(AllocationKind Kind, abi::Arena In);
  llvm::Function *byAlignment(AllocationKind Kind, abi::Arena Pair);
  bool copyWrapper(abi::Arena In);

  llvm::Module &M;
  MemoryClass Class;
  RustAllocator Wrapped;
  std::map<abi::Arena, llvm::DenseMap<llvm::Function *, llvm::Function *>>
      Copies;
  std::map<std::pair<AllocationKind, abi::Arena>, llvm::Function *> Choosers;
};

} // namespace stockade

#endif
