// What `cargo stockade` reads. None of it runs unless the option `report` is
// set, and none of it changes the machine code.

#ifndef STOCKADE_REPORT_PASSES_H
#define STOCKADE_REPORT_PASSES_H

#include "flow/Flow.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/PassManager.h"

namespace stockade {

namespace model {
struct Model;
} // namespace model

/// Notes the facts that optimisation will erase, and saves the verifier's copy
/// of \p M. The verdict must be applied, and the marks still there.
void reportClassification(llvm::Module &M,
                          llvm::ModuleAnalysisManager &Analyses,
                          const model::Model &Modelled,
                          const flow::Verdict &Verdict);

/// Adds the checks that are left in the final IR, and saves it and the facts.
struct ReportPass : llvm::PassInfoMixin<ReportPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace stockade

#endif
