// Puts the whole-program module in the shape that the model expects.

#ifndef STOCKADE_PREPARE_NORMALISE_H
#define STOCKADE_PREPARE_NORMALISE_H

#include "llvm/IR/PassManager.h"

namespace stockade {

/// Most of std is dead. The allocator's entry points stay for relocation, which
/// may add calls of them.
void removeDeadCode(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);

/// Also removes the marks of the \p Trusted crates.
void prepare(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses,
             llvm::ArrayRef<std::string> Trusted);

} // namespace stockade

#endif
