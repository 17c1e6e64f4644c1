// The passes that insert checks.

#ifndef STOCKADE_CONFINE_PASSES_H
#define STOCKADE_CONFINE_PASSES_H

#include "support/Pass.h"

namespace stockade {

/// `stockade-test-bounds`: tests the promises that are marked, and that each
/// range of untrusted code stays in its heap block.
struct TestBoundsPass : RequiredPass<TestBoundsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-confine-reads`: tests the arena of each marked offset, and in C of
/// each read at a computed address.
struct ConfineReadsPass : RequiredPass<ConfineReadsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-keep-escapes`: keeps a computed pointer in its arena where it is
/// stored, passed or returned.
class KeepEscapesPass : public RequiredPass<KeepEscapesPass> {
public:
  /// Which arithmetic is untrusted.
  enum class Steps : std::uint8_t { Marked, All };
  explicit KeepEscapesPass(Steps Chosen = Steps::Marked) : Chosen(Chosen) {}
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &Analyses) const;

private:
  Steps Chosen;
};

/// `stockade-keep-merged`: does the same where it is merged with others on its
/// way to a checked write, as in a loop that advances a cursor.
struct KeepMergedPass : RequiredPass<KeepMergedPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &Analyses);
};

/// `stockade-confine-calls`: puts a check before each annotated indirect call.
struct ConfineCallsPass : RequiredPass<ConfineCallsPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

/// `stockade-confine`: puts a check before each annotated write and free.
struct ConfinePass : RequiredPass<ConfinePass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &Analyses);
};

} // namespace stockade

#endif
