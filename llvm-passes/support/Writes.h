// Describes the memory that one instruction writes.

#ifndef STOCKADE_SUPPORT_WRITES_H
#define STOCKADE_SUPPORT_WRITES_H

#include "abi/Abi.h"

#include "llvm/ADT/SmallVector.h"

#include <cstdint>

namespace llvm {
class Instruction;
class Use;
class Value;
} // namespace llvm

namespace stockade {

struct Write {
  enum class Shape : std::uint8_t {
    /// `Size` bytes.
    Fixed,
    /// `Count` elements of `Size` bytes.
    Counted,
    /// Lane i of `Size` bytes is written at offset i * Size if `Mask` has it.
    Masked,
    /// One element of `Size` bytes for each lane of `Mask`, with no gaps.
    Compressed,
    /// Lane i is written at Pointer[i] if `Mask` has it. With an `Index`, the
    /// address is Pointer + Index[i] * Scale instead.
    Scattered,
    /// An intrinsic that may write an unknown amount.
    Unknown,
  };

  /// The operand written through: a pointer, or a vector of them.
  llvm::Use *Pointer;
  Shape Form;
  uint64_t Size = 0;
  abi::Access Kind = abi::Access::Write;
  llvm::Value *Count = nullptr;
  /// A vector whose sign bits select the lanes, or an integer whose bits do.
  llvm::Value *Mask = nullptr;
  unsigned Lanes = 0;
  llvm::Value *Index = nullptr;
  uint64_t Scale = 1;
};

/// The writes of a store, an atomic, `va_arg` or an intrinsic, and the memory
/// outputs that inline assembly declares. Other calls give none.
llvm::SmallVector<Write, 1> writesOf(llvm::Instruction &I);

} // namespace stockade

#endif
