// The passes that replace the markers by plain code, in the order they run.
// Nothing may optimise the module afterwards, or it could reason a check away.

#ifndef STOCKADE_LOWER_PASSES_H
#define STOCKADE_LOWER_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-prune-by-ranges`: prunes a last time, with the proofs that hold
/// only for code that will not be optimised again.
struct PruneByRangesPass : RequiredPass<PruneByRangesPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-checks`: expands each check into a test against the region
/// and a cold call of the runtime, which knows the other writable ranges.
struct LowerChecksPass : RequiredPass<LowerChecksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-blocks`: expands each test of a range into a look at the
/// table of blocks.
struct LowerBlocksPass : RequiredPass<LowerBlocksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-call-checks`: expands each check of a call into a comparison
/// of tags and a cold call of the runtime.
struct LowerCallChecksPass : RequiredPass<LowerCallChecksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-tag-functions`: puts its tags before each function that a call
/// through a pointer may reach.
struct TagFunctionsPass : RequiredPass<TagFunctionsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-redirects`: expands the branch-free forms.
struct LowerRedirectsPass : RequiredPass<LowerRedirectsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-keeps`: expands what keeps a pointer in its arena into a
/// test and a cold call of the runtime.
struct LowerKeepsPass : RequiredPass<LowerKeepsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-steps`: expands each test of a step into a test of its
/// length, and for a long one a comparison of the two slots.
struct LowerStepsPass : RequiredPass<LowerStepsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lower-frames`: moves the tagged slots to the mirror of the machine
/// stack.
struct LowerFramesPass : RequiredPass<LowerFramesPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-erase-markers`: erases the markers' declarations, which nothing
/// calls any more.
struct EraseMarkersPass : RequiredPass<EraseMarkersPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-hide-cold-calls`: turns each call of the runtime that keeps all
/// registers into assembly, which costs the hot path no register and no frame.
struct HideColdCallsPass : RequiredPass<HideColdCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-choose-runtime`: has the linker take the runtime with domains and
/// vaults if the program calls them, and otherwise the plain one.
struct ChooseRuntimePass : RequiredPass<ChooseRuntimePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
