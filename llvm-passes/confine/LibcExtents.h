// Computes at run time how much libc may write.

#ifndef STOCKADE_CONFINE_LIBCEXTENTS_H
#define STOCKADE_CONFINE_LIBCEXTENTS_H

#include "libc/Table.h"

#include "llvm/IR/IRBuilder.h"

namespace stockade {

/// \p Word is a pointer or an integer, as either may be passed for the other.
llvm::Value *asPointer(llvm::IRBuilderBase &B, llvm::Value *Word);
llvm::Value *asNumber(llvm::IRBuilderBase &B, llvm::Value *Word);

/// The value of type \p Ty at \p Address, or zero if that is null.
llvm::Value *loadOrZero(llvm::IRBuilderBase &B, llvm::Type *Ty,
                        llvm::Value *Address);

/// The i64 that \p Extent gives for a call with \p Args. It never wraps.
llvm::Value *emitExtent(llvm::IRBuilderBase &B, llvm::ArrayRef<LibcStep> Extent,
                        llvm::ArrayRef<llvm::Value *> Args);

} // namespace stockade

#endif
