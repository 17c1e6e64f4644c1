// The passes that put each object in the memory of its class, in the order they
// run.

#ifndef STOCKADE_RELOCATE_PASSES_H
#define STOCKADE_RELOCATE_PASSES_H

#include "support/Annotations.h"
#include "support/Pass.h"

namespace stockade {

/// `stockade-relocate-heap`: sends each allocation to the heap of its class,
/// and lets each free and reallocation take a block of either.
struct RelocateHeapPass : RequiredPass<RelocateHeapPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-tag-slots`: tags the unsafe allocas, which lowering moves if they
/// survive.
struct TagSlotsPass : RequiredPass<TagSlotsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-relocate-globals`: moves the unsafe statics to their sections, and
/// lists the unsafe thread-locals for the runtime.
struct RelocateGlobalsPass : RequiredPass<RelocateGlobalsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lend-signal-stack`: has std find the runtime's signal stack, so
/// that it maps none of its own in safe memory.
struct LendSignalStackPass : RequiredPass<LendSignalStackPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// What TagSlotsPass does to one function.
void tagUnsafeSlots(llvm::Function &F);

/// Puts \p Variable among the held statics, or the unsafe ones.
void placeStatic(llvm::GlobalVariable &Variable, MemoryClass Class);

} // namespace stockade

#endif
