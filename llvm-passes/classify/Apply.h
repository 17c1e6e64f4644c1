// Makes the module what the verdict says: one function for each variant, with
// its annotations and its calls.

#ifndef STOCKADE_CLASSIFY_APPLY_H
#define STOCKADE_CLASSIFY_APPLY_H

#include "model/Model.h"

namespace stockade {

void applyVerdict(const model::Model &Modelled, const flow::Verdict &Verdict);

} // namespace stockade

#endif
