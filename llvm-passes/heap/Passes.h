// The passes that only the code of the checked heaps needs, in the order they
// run. abi/src/checked_heaps.rs says what those heaps are.

#ifndef STOCKADE_HEAP_PASSES_H
#define STOCKADE_HEAP_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// A checked heap calls only libc, and needs no gate. But its locks lie among
/// its blocks, so what libc writes for it is checked like its own writes.
struct AnnotateHeapCallsPass : RequiredPass<AnnotateHeapCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// mimalloc keeps pointers to functions where a bug can rewrite them. This lets
/// each indirect call reach only the file's own functions of its type.
struct RestrictHeapCallsPass : RequiredPass<RestrictHeapCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Gives every function, and every import that the runtime answers for each
/// heap, a new first parameter: the record of the heap that is meant.
struct PassRecordPass : RequiredPass<PassRecordPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Defines the records. Each heap gets its own variables, and its own bounds
/// for the checks, which the code then finds through that parameter.
struct SeparateHeapsPass : RequiredPass<SeparateHeapsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
