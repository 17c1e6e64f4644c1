// The passes that decide what is unsafe, in the order they run. Solving leaves
// a Classification, which the others read.

#ifndef STOCKADE_CLASSIFY_PASSES_H
#define STOCKADE_CLASSIFY_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-solve`: models the pointer flow and runs the solver on it. Fails
/// the build if the solver does.
struct SolvePass : RequiredPass<SolvePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-enforce-demands`: fails the build if less is safe than the program
/// or its policy demands.
struct EnforceDemandsPass : RequiredPass<EnforceDemandsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-warn-of-assembly`: names the inline assembly that is not confined.
struct WarnOfAssemblyPass : RequiredPass<WarnOfAssemblyPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-observe`: builds the checking mode. It must precede cloning, so
/// that every clone reports as its original.
struct ObservePass : RequiredPass<ObservePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-apply`: clones functions, and leaves the annotations of
/// docs/internals.md.
struct ApplyPass : RequiredPass<ApplyPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-stamp`: records the policy in the program.
struct StampPass : RequiredPass<StampPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-forget-classification`: frees the model and the verdict.
struct ForgetClassificationPass : RequiredPass<ForgetClassificationPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
