// Puts each object in the memory of its class.

#ifndef STOCKADE_RELOCATE_PASSES_H
#define STOCKADE_RELOCATE_PASSES_H

#include "llvm/IR/PassManager.h"

namespace stockade {

/// `stockade-relocate`: the three steps below.
struct RelocatePass : llvm::PassInfoMixin<RelocatePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// Sends each allocation to the heap of its class, and lets each free and
/// reallocation take a block of either.
void relocateHeap(llvm::Module &M);

/// Tags the unsafe allocas, which `stockade-lower` moves if they survive.
void tagUnsafeSlots(llvm::Function &F);

/// Moves the unsafe statics to their sections, and lists the unsafe
/// thread-locals for the runtime.
void relocateGlobals(llvm::Module &M);

} // namespace stockade

#endif
