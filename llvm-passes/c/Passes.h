// The passes that only C and C++ need, in the order they run. They start when
// clang has finished optimising. The code is then as fast as it would have
// been, and whatever the optimiser made of undefined behaviour, every write
// that is left gets its check.

#ifndef STOCKADE_C_PASSES_H
#define STOCKADE_C_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// Runs \p Passes on a file for x86-64 Linux, as one that is compiled
/// separately. It leaves a file for any other target alone.
class ConfineFilePass : public RequiredPass<ConfineFilePass> {
public:
  explicit ConfineFilePass(llvm::ModulePassManager Passes)
      : Passes(std::move(Passes)) {}
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &Analyses);

private:
  llvm::ModulePassManager Passes;
};

/// Replaces each pointer to a known libc function by one to a function that
/// calls it, and that is then confined like any other.
struct LibcPointersPass : RequiredPass<LibcPointersPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Makes unsafe every variable that a checked write could be meant for, and
/// annotates every write that is not proven to stay inside one.
struct AnnotateMemoryPass : RequiredPass<AnnotateMemoryPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Annotates the calls that leave the file: range checks for the libc functions
/// that we know, and a gate for anything that may be a binary library.
struct AnnotateCallsPass : RequiredPass<AnnotateCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// A function handed to libc, such as the start of a thread, would otherwise
/// keep its return addresses on a stack that C may write.
struct GateLibcCallbacksPass : RequiredPass<GateLibcCallbacksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Bypasses the gate of a call whose callee turns out to be confined too: at
/// link time for a direct call, and at run time for an indirect one.
struct LinkConfinedCallsPass : RequiredPass<LinkConfinedCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Routes the calls that are still gated through the gate.
struct GateOtherCallsPass : RequiredPass<GateOtherCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Puts the functions in the section that the gate recognises as confined.
struct PlaceInSectionsPass : RequiredPass<PlaceInSectionsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// Adds weak definitions of the runtime's symbols, under which every check
/// passes, for when the object is linked into something that is not isolated.
struct AddFallbackPass : RequiredPass<AddFallbackPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
