// The passes that separate Rust from the foreign code that it calls and is
// called by, in the order they run.

#ifndef STOCKADE_GATE_PASSES_H
#define STOCKADE_GATE_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-gate-calls`: routes gated calls and callbacks through the
/// runtime's gates. Rust gets onto its safe stacks through those gates, so
/// every executable needs this pass.
struct GateCallsPass : RequiredPass<GateCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-gather-sections`: gathers Rust's code and safe statics into
/// sections of their own.
struct GatherSectionsPass : RequiredPass<GatherSectionsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
