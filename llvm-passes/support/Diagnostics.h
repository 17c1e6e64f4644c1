// Messages to the user, and the source positions in them.

#ifndef STOCKADE_SUPPORT_DIAGNOSTICS_H
#define STOCKADE_SUPPORT_DIAGNOSTICS_H

#include "llvm/ADT/Twine.h"
#include "llvm/IR/Instruction.h"

namespace stockade {

/// Ends the compilation, so that no unprotected binary can come of it.
[[noreturn]] void failBuild(const llvm::Twine &Message);
void warn(llvm::LLVMContext &Context, const llvm::Twine &Message);

/// `file:line:column` of the innermost frame outside the sysroot, or else of
/// the innermost frame.
std::string positionOf(const llvm::Instruction &I);

} // namespace stockade

#endif
