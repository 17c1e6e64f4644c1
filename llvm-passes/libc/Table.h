// The table in abi/libc, as constants. Its README explains each word.

#ifndef STOCKADE_LIBC_TABLE_H
#define STOCKADE_LIBC_TABLE_H

#include "libc/Allocation.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>

namespace stockade {

/// One step of a stack machine that computes an extent.
struct LibcStep {
  enum class Op : std::uint8_t {
    Constant,
    Argument,
    LongestCharacter,
    // These take one value.
    AsInt,
    AsUint,
    AsLong,
    Load32,
    Load64,
    Length,
    WideLength,
    Slashed,
    Reading,
    // These take two.
    Add,
    Multiply,
    Divide,
    Least,
    BoundedLength,
    BoundedWideLength,
    Token,
    Field,
    Unless,
  };

  Op Does;
  /// The number of a Constant, or the position of an Argument.
  uint64_t Operand;
};

/// Where a pointer that libc returns or stores comes from.
struct LibcOrigin {
  enum Kind : std::uint8_t { Argument, Pointee, Own, Unknown, Specific };

  Kind Is = Unknown;
  unsigned Arg = 0;
};

/// Something that is done with an argument, which may be passed as an integer.
struct LibcEffect {
  enum Kind : std::uint8_t {
    Reads,
    Writes,
    Vetted,
    Stream,
    Directory,
    Prints,
    Scans,
    List,
    Stores,
    Copies,
    Sends,
    Receives,
    Kept,
    Handed,
    Calls,
    Later,
    Specific,
    TakesSpecific,
    Thrown,
  };
  /// The way from the argument to the memory concerned.
  enum class Shape : std::uint8_t { Itself, Pointee, Iovec, Msghdr, Mmsghdr };

  Kind Does;
  unsigned Arg;
  Shape Through;
  /// Bytes, or for an Iovec the number of buffers. Empty if none is given.
  llvm::ArrayRef<LibcStep> Extent = {};
  /// For Stores and Copies.
  LibcOrigin From = {};
};

struct LibcChoice;

struct LibcFunction {
  enum Trait : unsigned {
    Gated = 1 << 0,
    AlwaysGated = 1 << 1,
    RunsHandlers = 1 << 2,
    ReplacesGate = 1 << 3,
    DirectFromC = 1 << 4,
    ReturnsTwice = 1 << 5,
    StartsThread = 1 << 6,
    LooksUp = 1 << 7,
    StandIn = 1 << 8,
  };

  llvm::ArrayRef<LibcEffect> Effects;
  llvm::ArrayRef<LibcOrigin> Results;
  unsigned Traits;
  AllocationKind Allocation;
  llvm::StringRef SameAs = {};
  /// The variable that holds a stream which it uses without being given it.
  llvm::StringRef Uses = {};
  /// Set if the effects depend on the value of an argument.
  const LibcChoice *Choice = nullptr;

  bool has(Trait Wanted) const { return Traits & Wanted; }
  /// The first effect of this kind, or null.
  const LibcEffect *find(LibcEffect::Kind Wanted) const;
};

struct LibcCase {
  uint32_t Number;
  const LibcFunction *Then;
};

/// The kernel reads only 32 bits of a system call's number or of a command.
struct LibcChoice {
  /// A system call's number and its six arguments.
  static constexpr unsigned MostArguments = 7;

  llvm::StringRef Name;
  unsigned Arg;
  uint32_t Mask;
  llvm::ArrayRef<LibcCase> Cases;
  const LibcFunction *Otherwise;
};

/// The entry for the symbol \p Name, or null.
const LibcFunction *lookupLibc(llvm::StringRef Name);

} // namespace stockade

#endif
