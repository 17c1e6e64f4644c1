// Separates Rust from the foreign code that it calls and is called by.

#ifndef STOCKADE_GATE_PASSES_H
#define STOCKADE_GATE_PASSES_H

#include "llvm/IR/PassManager.h"

namespace stockade {

/// `stockade-gate`. Routes gated calls and callbacks through the runtime's
/// gates, and gathers Rust's code and safe statics into sections of their own.
/// Rust gets onto its safe stacks through those gates, so every executable
/// needs this pass.
struct GatePass : llvm::PassInfoMixin<GatePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace stockade

#endif
