// Finds a test that the program has certainly made already.

#ifndef STOCKADE_LOWER_EARLIER_H
#define STOCKADE_LOWER_EARLIER_H

#include "llvm/IR/Dominators.h"

namespace stockade {

/// A condition that \p IsWanted accepts, which is branched on before \p At and
/// leads straight to the runtime's function \p Judge when it is false.
llvm::Value *findEarlierTest(const llvm::Instruction &At,
                             const llvm::DominatorTree &Dominators,
                             llvm::StringRef Judge,
                             llvm::function_ref<bool(llvm::Value &)> IsWanted);

} // namespace stockade

#endif
