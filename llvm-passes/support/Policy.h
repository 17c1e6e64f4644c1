// The policy that an executable is built under.

#ifndef STOCKADE_SUPPORT_POLICY_H
#define STOCKADE_SUPPORT_POLICY_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace llvm {
class Module;
} // namespace llvm

namespace stockade {

/// The global that holds the policy as `key=value` lines.
inline constexpr llvm::StringLiteral PolicySymbol = "__stockade_policy";

/// The size of the inaccessible range on each side of the unsafe region.
inline constexpr uint64_t GuardSize = uint64_t{1} << 20;

/// How a write that is meant for the region is kept in it.
enum class Confinement : std::uint8_t { Check, Mask, Segue };

/// The keys that change the code we emit. The rest concern only the runtime.
struct Policy {
  uint64_t RegionSize = uint64_t{64} << 30;
  /// A violation is logged and the program carries on.
  bool Audit = false;
  Confinement Form = Confinement::Check;

  /// Reads the policy global of \p M. What it does not say keeps its default.
  static Policy of(const llvm::Module &M);
};

} // namespace stockade

#endif
