// The passes that write what `cargo stockade` and the benchmarks read, in the
// order they run. None of them changes the machine code.

#ifndef STOCKADE_REPORT_PASSES_H
#define STOCKADE_REPORT_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-note-facts`: notes the facts that optimisation will erase. The
/// verdict must be applied, and the marks still there.
struct NoteFactsPass : RequiredPass<NoteFactsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// The real module loses its marks before it gets its checks and gates. The
/// verifier needs both, so this saves a copy that has been through \p Enforce.
class SaveForVerifierPass : public RequiredPass<SaveForVerifierPass> {
public:
  explicit SaveForVerifierPass(llvm::ModulePassManager Enforce)
      : Enforce(std::move(Enforce)) {}
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &Analyses);

private:
  llvm::ModulePassManager Enforce;
};

/// `stockade-save-census`: saves what lowering counted.
struct SaveCensusPass : RequiredPass<SaveCensusPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-save-report`: adds the checks that are left in the final IR, and
/// saves it and the facts.
struct SaveReportPass : RequiredPass<SaveReportPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
