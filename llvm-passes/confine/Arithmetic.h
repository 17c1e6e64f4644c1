// Finds the pointer arithmetic that could lead from one arena to another.
//
// A checked write is tested against the pointer that its address was computed
// from. Where that pointer is out of sight, because the result is stored,
// passed, returned or merged with others first, a KeepCall tests it there.

#ifndef STOCKADE_CONFINE_ARITHMETIC_H
#define STOCKADE_CONFINE_ARITHMETIC_H

#include "confine/Address.h"
#include "support/Markers.h"

#include "llvm/IR/IRBuilder.h"

namespace stockade {

/// The pointer whose arena a write to \p Address must be tested against, or
/// null if it cannot get across the gap.
llvm::Value *baseOfWrite(const Linear &Address);
/// The same for a read.
llvm::Value *baseOfRead(const Linear &Address);
/// The same for a result that may be moved again and again.
llvm::Value *baseOfStep(const Linear &Result, Proof Allowed = Proof::Ranges);

/// The i64 that the step from \p Base to \p Address is a multiple of, but for a
/// constant of at most \p Slack bytes either way.
std::optional<Linear::Term> soleIndex(llvm::Value *Base, llvm::Value *Address,
                                      const llvm::DataLayout &Layout,
                                      int64_t Slack);
/// An index up to this cannot lead across the gap, and fits in an instruction.
uint64_t longestShortIndex(uint64_t Stride);

/// Whether \p Test is about a step that needs none.
bool isHarmlessStep(const StaysCall &Test, Proof Allowed);

/// Reports a violation if \p Address has left the arena of \p Base.
void testArena(llvm::IRBuilderBase &B, llvm::Value *Base, llvm::Value *Address,
               llvm::Value *Site);
/// Keeps in their arenas the steps that are merged on the way to \p Addresses.
void keepMergedSteps(llvm::ArrayRef<llvm::Value *> Addresses);

/// Whether a write may go through \p Pointer where its arithmetic is not seen.
bool hidesArithmetic(const llvm::Use &Pointer);

} // namespace stockade

#endif
