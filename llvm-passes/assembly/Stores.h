// Finds out whether assembly stores to memory, by having LLVM's assembler parse
// it.

#ifndef STOCKADE_ASSEMBLY_STORES_H
#define STOCKADE_ASSEMBLY_STORES_H

#include <cstdint>

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace stockade {

enum class HiddenStores : std::uint8_t {
  None,
  /// An instruction stores, calls or enters the kernel.
  Some,
  /// The text could not be parsed with stand-ins for its operands.
  Unknown,
};

/// Of inline assembly. Its declared memory outputs do not count, since those
/// are checked like any store, and nor does pushing.
HiddenStores hiddenStoresOf(const llvm::CallBase &Call);

/// Of the assembly outside any function.
HiddenStores hiddenStoresOf(const llvm::Module &M);

} // namespace stockade

#endif
