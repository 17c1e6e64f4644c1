// The test that keeps a range in its heap block.

#ifndef STOCKADE_CONFINE_BLOCKS_H
#define STOCKADE_CONFINE_BLOCKS_H

#include "llvm/IR/IRBuilder.h"

namespace stockade {

/// Emits the test, unless the range is short. Leaves \p B after it.
void testBlock(llvm::IRBuilderBase &B, llvm::Value *Address,
               llvm::Value *Length, llvm::Value *Site);

} // namespace stockade

#endif
