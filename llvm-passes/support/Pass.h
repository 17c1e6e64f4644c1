// What the passes have in common.

#ifndef STOCKADE_SUPPORT_PASS_H
#define STOCKADE_SUPPORT_PASS_H

#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace stockade {

/// A pass that protection depends on, which LLVM must never skip.
template <typename Pass> struct RequiredPass : llvm::PassInfoMixin<Pass> {
  static bool isRequired() { return true; }
};

/// Holds a \p T that cannot be computed again from the module, and so is never
/// invalidated.
template <typename T> struct Carrier : llvm::AnalysisInfoMixin<Carrier<T>> {
  struct Result {
    T Carried;
    bool invalidate(llvm::Module &, const llvm::PreservedAnalyses &,
                    llvm::ModuleAnalysisManager::Invalidator &) {
      return false;
    }
  };
  static Result run(llvm::Module &, llvm::ModuleAnalysisManager &) {
    return {};
  }
  static inline llvm::AnalysisKey Key;
};

/// The one \p T of \p M, in which a pass leaves what later ones need. It starts
/// out empty.
template <typename T>
T &carried(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses) {
  Analyses.registerPass([] { return Carrier<T>(); });
  return Analyses.getResult<Carrier<T>>(M).Carried;
}

} // namespace stockade

#endif
