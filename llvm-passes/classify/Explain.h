// Messages to the user, and the source positions in them.

#ifndef STOCKADE_CLASSIFY_EXPLAIN_H
#define STOCKADE_CLASSIFY_EXPLAIN_H

#include "model/Model.h"

namespace stockade {

/// Ends the compilation, so that no unprotected binary can come of it.
[[noreturn]] void failBuild(const llvm::Twine &Message);
void warn(llvm::LLVMContext &Context, const llvm::Twine &Message);

/// `file:line:column` of the innermost frame outside the sysroot, or else of
/// the innermost frame.
std::string positionOf(const llvm::Instruction &I);
/// Null if the point names no instruction.
llvm::Instruction *instructionAt(const model::Model &In, flow::Point Where);
/// Says, in indented lines, where an unsafe object is made and what exposes it.
std::string explain(const model::Model &In, const flow::Placement &Object);

} // namespace stockade

#endif
