// Confines a call of libc in the way that the table gives for it.

#ifndef STOCKADE_CONFINE_LIBCCALLS_H
#define STOCKADE_CONFINE_LIBCCALLS_H

#include "confine/Sites.h"

#include "llvm/IR/InstrTypes.h"

namespace stockade {

/// Replaces each of glibc's second names for a hook by the hook's own.
void useHookedNames(llvm::Module &M);

/// Checks \p Call, which is annotated as checked, or sends it to a stand-in.
void confineLibcCall(llvm::CallBase &Call, SiteTable &Sites);

} // namespace stockade

#endif
