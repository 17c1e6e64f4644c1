// Reads off a finished analysis the class of each object, and why.

#ifndef STOCKADE_SOLVER_PLACING_H
#define STOCKADE_SOLVER_PLACING_H

#include "solver/Routes.h"

namespace stockade::solver {

class Placing {
public:
  explicit Placing(Analysis &Solved);

  flow::Class classOf(ObjectId Id) const {
    return isUnsafe(Id) ? flow::Class::Unsafe : flow::Class::Safe;
  }
  /// The instance's writes that may not reach every class, by their sites.
  std::vector<flow::Access> accesses(InstanceId Id) const;
  void describe(flow::Verdict &Into);

private:
  bool isUnsafe(ObjectId Id) const {
    return Reasons[Id].Why != flow::Cause::None;
  }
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
  /// For each instance, the sites that write through an untrusted pointer.
  std::vector<std::vector<flow::Site>> Checks;
  std::map<ObjectId, std::pair<InstanceId, Instance::Allocation>> Allocated;
  bool IsBlobWritten;
  Routes Carried;
};

} // namespace stockade::solver

#endif
