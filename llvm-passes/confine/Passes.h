// The passes that insert checks.

#ifndef STOCKADE_CONFINE_PASSES_H
#define STOCKADE_CONFINE_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-confine-calls`: puts a check before each annotated indirect call.
struct ConfineCallsPass : RequiredPass<ConfineCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-confine`: puts a check before each annotated write and free.
struct ConfinePass : RequiredPass<ConfinePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
