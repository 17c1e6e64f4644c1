// The passes that insert, improve and expand checks, in the order they run.

#ifndef STOCKADE_CONFINE_PASSES_H
#define STOCKADE_CONFINE_PASSES_H

#include "llvm/IR/PassManager.h"

namespace stockade {

/// `stockade-confine`: puts a check before each annotated write and free.
struct ConfinePass : llvm::PassInfoMixin<ConfinePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// `stockade-prune-checks`: removes the checks that inlining has made provable,
/// and gives a slot that no longer needs to move back to the optimiser.
struct PruneChecksPass : llvm::PassInfoMixin<PruneChecksPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &);
};

/// `stockade-hoist-checks`: replaces the checks in a loop by one before it.
struct HoistChecksPass : llvm::PassInfoMixin<HoistChecksPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-share-tests`: replaces the checks on an object's fields by one
/// test of the object. Only lowering may follow it.
struct ShareTestsPass : llvm::PassInfoMixin<ShareTestsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-lower`: expands the checks and lays out the unsafe frames. Nothing
/// may optimise the module afterwards, or it could reason a check away.
struct LowerPass : llvm::PassInfoMixin<LowerPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace stockade

#endif
