// The text of inline assembly, and the operands that it names.

#ifndef STOCKADE_ASSEMBLY_TEMPLATE_H
#define STOCKADE_ASSEMBLY_TEMPLATE_H

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstrTypes.h"

namespace stockade {

/// Stands for a declared memory output in the text that `instantiate` gives.
inline constexpr llvm::StringLiteral DeclaredOutput = "stockade.output";

struct AssemblyOperand {
  llvm::InlineAsm::ConstraintInfo Constraint;
  llvm::Type *Held;
  /// Null for an output in a register.
  llvm::Value *Passed;
};

/// Null unless \p Call is inline assembly.
const llvm::InlineAsm *assemblyOf(const llvm::CallBase &Call);

/// In the order in which the text numbers them.
llvm::SmallVector<AssemblyOperand> operandsOf(const llvm::CallBase &Call);

/// The text with some register, number or address in place of each operand.
std::string instantiate(const llvm::CallBase &Call);

/// If \p Result comes from assembly that only masks a register with a number,
/// that number.
std::optional<uint64_t> maskInAssembly(const llvm::Value &Result);

} // namespace stockade

#endif
