// Finds the calls that carry an object from one function to another, for
// explanations. Nothing that is enforced depends on this.

#ifndef STOCKADE_SOLVER_ROUTES_H
#define STOCKADE_SOLVER_ROUTES_H

#include "solver/Analysis.h"

#include <unordered_map>

namespace stockade::solver {

class Routes {
public:
  explicit Routes(Analysis &Solved);

  /// The fewest calls and returns from \p Start to an instance of \p Goal.
  /// Empty if the object gets there only through a static or the blob.
  std::vector<flow::Point> find(ObjectId Carried, InstanceId Start,
                                uint32_t Goal) const;

private:
  struct Step {
    InstanceId From, To;
    flow::Point Call;
  };

  /// \p Carried and the nearest of the objects that lead to it.
  std::vector<ObjectId> holdersOf(ObjectId Carried) const;

  const Analysis &Solved;
  std::unordered_map<ObjectId, std::vector<Step>> Steps;
  std::unordered_map<ObjectId, std::set<ObjectId>> Containers;
};

} // namespace stockade::solver

#endif
