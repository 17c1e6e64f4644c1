// The checking mode: makes the program compare, as it runs, the allocation site
// that each write hits with the solver's prediction.
// runtime/core/src/observe.rs is the other half.

#ifndef STOCKADE_CLASSIFY_OBSERVE_H
#define STOCKADE_CLASSIFY_OBSERVE_H

#include "model/Model.h"

namespace stockade {

/// Must precede cloning, so that every clone reports as its original.
void observeWrites(llvm::Module &M, const model::Model &Modelled,
                   const flow::Verdict &Verdict);

} // namespace stockade

#endif
