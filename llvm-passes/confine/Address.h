// Reasoning about addresses that holds whatever untrusted code has promised.
//
// LLVM's own analyses believe `inbounds`, `nuw`, `assume` and the like, which
// are exactly what a bug makes false. These use only wrapping arithmetic.

#ifndef STOCKADE_CONFINE_ADDRESS_H
#define STOCKADE_CONFINE_ADDRESS_H

#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <optional>

namespace llvm {
class AllocaInst;
class DataLayout;
class Function;
class Value;
} // namespace llvm

namespace stockade {

struct Write;

/// How much a proof may rely on.
enum class Proof : std::uint8_t {
  /// Constant offsets and lengths.
  Constants,
  /// Also masks and the widths of types. Only for code that will not be
  /// optimised again, since a false promise can make LLVM drop a mask.
  Ranges,
};

/// A 64-bit value as Offset + sum(Scale * Variable), modulo 2^64.
struct Linear {
  struct Term {
    llvm::Value *Variable;
    uint64_t Scale;
    bool operator==(const Term &) const = default;
  };
  llvm::SmallVector<Term, 2> Terms;
  uint64_t Offset = 0;

  static Linear of(llvm::Value *V, const llvm::DataLayout &Layout);
  /// \p To minus \p From.
  static Linear between(llvm::Value *From, llvm::Value *To,
                        const llvm::DataLayout &Layout);
  /// The same, but an index that is added straight to \p From stays one term.
  static Linear ofLastOffset(llvm::Value *From, llvm::Value *To,
                             const llvm::DataLayout &Layout);

  /// This minus \p Other, if that is a constant.
  std::optional<int64_t> distanceFrom(const Linear &Other) const;
  /// The pointer that the other terms are added to, if there is just one.
  llvm::Value *root() const;
  /// Whether that is a static or a thread-local, which is in no arena.
  bool isInStatic() const;
  /// Whether the terms after the root add up to at most \p Reach, either way.
  bool variesWithin(uint64_t Reach, Proof Allowed) const;
  /// The same for a sum without a root, and with its offset.
  bool isWithin(uint64_t Reach, Proof Allowed) const;
};

/// Whether two addresses differ by a constant of at most \p Reach.
bool areWithin(uint64_t Reach, llvm::Value *One, llvm::Value *Other,
               const llvm::DataLayout &Layout);

/// The size of the local, static or thread-local that \p Object is the start
/// of, if the program may write it.
std::optional<uint64_t> writableSize(const llvm::Value *Object,
                                     const llvm::DataLayout &Layout);

/// The object that certainly holds the \p Length bytes at \p Address, or null.
llvm::Value *provenObject(llvm::Value *Address, llvm::Value *Length,
                          const llvm::DataLayout &Layout, Proof Allowed);
llvm::Value *provenObject(const Write &Written, Proof Allowed);

/// Whether \p Slot can stay on the native stack: its address goes nowhere, and
/// every write to it is proven to be in bounds.
bool isSelfContained(llvm::AllocaInst &Slot, Proof Allowed);

/// Removes the promises from the computation of every checked range in \p F.
void dropPromises(llvm::Function &F);

} // namespace stockade

#endif
