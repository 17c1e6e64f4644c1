// Finds a test that the program has certainly made already.

#ifndef STOCKADE_CONFINE_EARLIER_H
#define STOCKADE_CONFINE_EARLIER_H

#include "support/Markers.h"

#include "llvm/IR/Dominators.h"

namespace stockade {

/// A condition that \p IsWanted accepts, which is branched on before \p At and
/// leads straight to the runtime's function \p Judge when it is false.
llvm::Value *findEarlierTest(const llvm::Instruction &At,
                             const llvm::DominatorTree &Dominators,
                             llvm::StringRef Judge,
                             llvm::function_ref<bool(llvm::Value &)> IsWanted);

/// How some number compares with another.
struct Relation {
  llvm::CmpInst::Predicate Holds;
  llvm::Value *Other;
};

/// What the branches on every way to \p At have shown of \p Number.
llvm::SmallVector<Relation>
shownByBranches(llvm::Value &Number, const llvm::Instruction &At,
                const llvm::DominatorTree &Dominators);

/// The test of an offset, which the caller has to make from now on.
struct TakenStep {
  llvm::Value *Base, *Address, *Site;
};

/// If the step from \p Base to the address of \p Check was tested just before,
/// removes that test and moves \p Check to its place.
std::optional<TakenStep> takeStepBefore(CheckCall &Check, llvm::Value *Base,
                                        const llvm::DominatorTree &Dominators);

} // namespace stockade

#endif
