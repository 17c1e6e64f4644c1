// What the solver found, as the passes after it share it.

#ifndef STOCKADE_CLASSIFY_CLASSIFICATION_H
#define STOCKADE_CLASSIFY_CLASSIFICATION_H

#include "model/Model.h"

namespace stockade {

/// It points into the IR, so nothing may optimise the module while it is
/// carried.
struct Classification {
  model::Model Modelled;
  flow::Verdict Verdict;
};

} // namespace stockade

#endif
