// The branch-free forms of confinement, which force a write into the region
// instead of testing it.

#ifndef STOCKADE_CONFINE_REDIRECT_H
#define STOCKADE_CONFINE_REDIRECT_H

#include "abi/Abi.h"

#include "llvm/ADT/ArrayRef.h"

#include <optional>

namespace llvm {
class Instruction;
} // namespace llvm

namespace stockade {

/// Bounds a length, the distance between writes that share a marker, and that
/// from a marker to the pointer that is masked. Together they stay within the
/// guard, and within the part that the runtime leaves unused at each edge.
inline constexpr int64_t RedirectReach = abi::GuardSize / 16;

inline bool isWithinRedirectReach(std::optional<int64_t> Distance) {
  return Distance && *Distance >= -RedirectReach && *Distance <= RedirectReach;
}

/// Makes each write of \p Checked that needs no check under the policy go
/// through a `stockade.redirect`, and clears its annotation. They must be in
/// the order of their function.
void redirectWrites(llvm::ArrayRef<llvm::Instruction *> Checked);

} // namespace stockade

#endif
