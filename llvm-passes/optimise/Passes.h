// The passes that make a confined program quicker to build or to run, in the
// order they run. It is as well protected without them.

#ifndef STOCKADE_OPTIMISE_PASSES_H
#define STOCKADE_OPTIMISE_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-use-containers`: waives the test of a range's block while the
/// range is within the slice or vector that its mark names.
struct UseContainersPass : llvm::PassInfoMixin<UseContainersPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-spare-backtrace`: keeps the optimiser off std's code for
/// demangling names. It was optimised once already, runs only for a backtrace,
/// and is a third of a small program.
struct SpareBacktracePass : llvm::PassInfoMixin<SpareBacktracePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-drop-line-tables`: each check has its position by now, and line
/// tables slow the optimiser down.
struct DropLineTablesPass : llvm::PassInfoMixin<DropLineTablesPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-prune-checks`: removes the checks that inlining has made provable,
/// and gives a slot that no longer needs to move back to the optimiser.
struct PruneChecksPass : llvm::PassInfoMixin<PruneChecksPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-unswitch-refusals`: moves a test of a promise or a range before
/// its loop, if it can be known there whether some iteration will fail.
struct UnswitchRefusalsPass : llvm::PassInfoMixin<UnswitchRefusalsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-hoist-checks`: replaces the checks in a loop by one before it.
struct HoistChecksPass : llvm::PassInfoMixin<HoistChecksPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-forward-locals`: keeps the values of safe locals in registers
/// across the checked writes of a loop.
struct ForwardLocalsPass : llvm::PassInfoMixin<ForwardLocalsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-share-tests`: replaces the checks on an object's fields by one
/// test of the object. Only lowering may follow it.
struct ShareTestsPass : llvm::PassInfoMixin<ShareTestsPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

} // namespace stockade

#endif
