// Computes something of a pointer where the pointer gets its value, in place of
// where a loop uses it.
//
// A loop that appends to a vector has a phi for the vector's base. That gets a
// new value only after the call that grows the vector, which is rare.

#ifndef STOCKADE_LOWER_BASES_H
#define STOCKADE_LOWER_BASES_H

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"

namespace stockade {

class Bases {
public:
  /// Emits a number that depends on a base.
  using Measure =
      llvm::function_ref<llvm::Value *(llvm::IRBuilderBase &, llvm::Value *)>;
  /// What one measure has given for a base, at some place.
  using Results = llvm::DenseMap<std::pair<llvm::Instruction *, llvm::Value *>,
                                 llvm::Value *>;

  /// The function must keep its blocks for as long as this is used.
  explicit Bases(llvm::Function &F) : Dominators(F), Loops(Dominators) {}

  /// Measures \p Base before the outermost loop round \p At that does not
  /// change it. Null if there is no such loop.
  llvm::Value *measureInvariant(llvm::Value *Base, llvm::Instruction &At,
                                Measure How, Results &Made) const;
  /// Measures each value that the phi \p Base gets. Null unless the loop round
  /// \p At changes it only after rare calls.
  llvm::Value *measureGrowing(llvm::Value *Base, llvm::Instruction &At,
                              Measure How, Results &Made) const;

  const llvm::DominatorTree &dominators() const { return Dominators; }

private:
  llvm::Instruction *before(const llvm::Loop &L) const;
  llvm::BasicBlock *rareCallBefore(llvm::Value *Base,
                                   const llvm::Loop &L) const;
  bool findGrowth(llvm::PHINode &Base, const llvm::Loop &L,
                  llvm::SmallVectorImpl<llvm::BasicBlock *> &Calls) const;

  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;
};

} // namespace stockade

#endif
