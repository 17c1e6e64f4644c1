// Checks of what libc or the kernel writes on a caller's behalf.

#ifndef STOCKADE_CONFINE_LIBCCHECKS_H
#define STOCKADE_CONFINE_LIBCCHECKS_H

#include "libc/Table.h"

#include "llvm/IR/IRBuilder.h"

namespace stockade {

/// Emits before \p At the check, if any, that \p Effect needs in a call with
/// \p Args.
void checkLibcEffect(llvm::Instruction &At, const LibcEffect &Effect,
                     llvm::ArrayRef<llvm::Value *> Args, llvm::Value *Site);

/// Emits a call that makes the checks for whichever case of \p Choice the
/// \p Args select at run time. Its result says whether they are enough.
llvm::Value *checkLibcChoice(llvm::IRBuilderBase &B, const LibcChoice &Choice,
                             llvm::ArrayRef<llvm::Value *> Args,
                             llvm::Value *Site);

} // namespace stockade

#endif
