// The passes that put a program in the shape that the model expects, in the
// order they run.

#ifndef STOCKADE_PREPARE_PASSES_H
#define STOCKADE_PREPARE_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// Which entry point of the global allocator has the name \p Symbol, if any.
std::optional<llvm::StringRef> allocatorEntry(llvm::StringRef Symbol);

/// `stockade-keep-allocator`: tags the four entry points of the global
/// allocator and keeps them from being inlined, so that every allocation is
/// still a call of one of them when the program is analysed.
struct KeepAllocatorPass : RequiredPass<KeepAllocatorPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-note-plain-slots`: notes the locals that are aligned less than a
/// pointer, before the optimiser raises their alignment.
struct NotePlainSlotsPass : RequiredPass<NotePlainSlotsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-note-unoptimised`: tags the functions of a crate that is compiled
/// without optimisation.
struct NoteUnoptimisedPass : RequiredPass<NoteUnoptimisedPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-abridge-sysroot`: in such a crate, leaves std's generic functions
/// only their names and lines, as the compiled part of std has. Their variables
/// and types would take a third of the time of each link.
struct AbridgeSysrootPass : RequiredPass<AbridgeSysrootPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-drop-fallbacks`: removes the assembly by which the `stockade`
/// crate does without the runtime. What only that assembly used becomes dead.
struct DropFallbacksPass : RequiredPass<DropFallbacksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-inline-sysroot`: in the functions so tagged, inlines std's small
/// functions, of which one operation on a vector calls dozens. The user's own
/// functions keep their frames.
struct InlineSysrootPass : RequiredPass<InlineSysrootPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-allocator`: gives the global allocator, which is trusted, copies
/// of its functions that have no marks.
struct AllocatorPass : RequiredPass<AllocatorPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-remove-dead-code`: the allocator's entry points stay for
/// relocation, which may add calls of them.
struct RemoveDeadCodePass : RequiredPass<RemoveDeadCodePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-vet-library`: fails the build of a library that needs what its
/// runtime cannot give.
struct VetLibraryPass : RequiredPass<VetLibraryPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
};

/// `stockade-weaken-shared`: lets a host link several libraries, each of which
/// has its own copy of std.
struct WeakenSharedPass : RequiredPass<WeakenSharedPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
};

/// `stockade-trust-crates`: removes the marks of the crates that the policy
/// trusts.
struct TrustCratesPass : RequiredPass<TrustCratesPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-normalise`: rewrites what the model cannot follow exactly in a
/// form that it can.
struct NormalisePass : RequiredPass<NormalisePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-bound-wipes`: trusts a fill that is proven to stay in a borrowed
/// slice, and a volatile store there that it can test.
struct BoundWipesPass : RequiredPass<BoundWipesPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-lift-assembly`: makes a bare `syscall` instruction a call of the
/// runtime, and says which bytes the stores behind std's intrinsics write.
struct LiftAssemblyPass : RequiredPass<LiftAssemblyPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-module-assembly`: makes each call of a naked function a foreign
/// call, and shows the analysis which of the program's functions and statics
/// the assembly outside functions can reach.
struct ModuleAssemblyPass : RequiredPass<ModuleAssemblyPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
