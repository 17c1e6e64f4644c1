// The tags by which a checked call knows its target. abi/src/calls.rs says
// where they lie.

#ifndef STOCKADE_SUPPORT_TAGS_H
#define STOCKADE_SUPPORT_TAGS_H

#include <cstdint>

namespace llvm {
class FunctionType;
} // namespace llvm

namespace stockade {

/// Equal for types that differ only in taking a pointer for a 64-bit integer,
/// since LLVM merges such functions.
uint32_t signatureTag(const llvm::FunctionType &Signature);

} // namespace stockade

#endif
