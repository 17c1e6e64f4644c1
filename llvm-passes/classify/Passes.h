// The passes that decide what is unsafe, in the order they run.

#ifndef STOCKADE_CLASSIFY_PASSES_H
#define STOCKADE_CLASSIFY_PASSES_H

#include "llvm/IR/PassManager.h"

namespace stockade {

/// `stockade-keep-allocator`: tags the four entry points of the global
/// allocator and keeps them from being inlined, so that every allocation is
/// still a call of one of them when the program is analysed.
struct KeepAllocatorPass : llvm::PassInfoMixin<KeepAllocatorPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// Tags the functions of a crate that is compiled without optimisation.
struct NoteUnoptimisedPass : llvm::PassInfoMixin<NoteUnoptimisedPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// `stockade-inline-sysroot`: in the functions so tagged, inlines std's small
/// functions, of which one operation on a vector calls dozens. The user's own
/// functions keep their frames.
struct InlineSysrootPass : llvm::PassInfoMixin<InlineSysrootPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }
};

/// `stockade-allocator`: gives the global allocator, which is trusted, copies
/// of its functions that have no marks.
struct AllocatorPass : llvm::PassInfoMixin<AllocatorPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// `stockade-classify`: solves the pointer flow, clones functions, leaves the
/// annotations of docs/internals.md and removes the marks.
struct ClassifyPass : llvm::PassInfoMixin<ClassifyPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
  static bool isRequired() { return true; }
};

/// `stockade-spare-backtrace`: keeps the optimiser off std's code for reading
/// debug information. It was optimised once already, runs only for a backtrace,
/// and is most of a small program.
struct SpareBacktracePass : llvm::PassInfoMixin<SpareBacktracePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
};

} // namespace stockade

#endif
