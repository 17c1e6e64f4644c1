// Reads off a finished analysis which objects are unsafe, and why.

#ifndef STOCKADE_SOLVER_PLACING_H
#define STOCKADE_SOLVER_PLACING_H

#include "solver/Routes.h"

namespace stockade::solver {

class Placing {
public:
  explicit Placing(Analysis &Solved);

  bool isUnsafe(ObjectId Id) const {
    return Reasons[Id].Why != flow::Cause::None;
  }
  /// The sites of the instance's writes that need a check.
  const std::vector<flow::Site> &checks(InstanceId Id) const {
    return Checks[Id];
  }
  /// Those of them whose every target will be in the unsafe region.
  std::vector<flow::Site> checksInRegion(InstanceId Id) const;
  void describe(flow::Verdict &Into);

private:
  void judgeWrites();
  void judgeMerged();
  void judgeStandIns();
  void findOrigins();
  bool staysInRegion(Pointers Written) const;
  /// An unsafe object that is, holds, or can be reached from \p Protected.
  std::optional<flow::Placement> findBreach(Pointers Protected);
  flow::Placement placement(ObjectId Id) const;

  Analysis &Solved;
  std::vector<flow::Reason> Reasons;
  std::vector<std::vector<flow::Site>> Checks;
  std::map<ObjectId, std::pair<InstanceId, Instance::Allocation>> Allocated;
  bool IsBlobWritten;
  Routes Carried;
};

} // namespace stockade::solver

#endif
