// Reads off a finished analysis the class of each object, and why.

#ifndef STOCKADE_SOLVER_PLACING_H
#define STOCKADE_SOLVER_PLACING_H

#include "solver/Holding.h"
#include "solver/Routes.h"

namespace stockade::solver {

class Placing {
public:
  /// Without \p Held, no object is held.
  explicit Placing(Analysis &Solved, const Holding *Held = nullptr);

  flow::Class classOf(ObjectId Id) const;
  /// As in a flow::Allocation.
  uint32_t arenaOf(const Instance::Allocation &Made) const;
  bool isBlobUnsafe() const { return IsBlobWritten; }
  /// The instance's writes that may not reach every class, by their sites.
  std::vector<flow::Access> accesses(InstanceId Id) const;
  void describe(flow::Verdict &Into);

private:
  bool isUnsafe(ObjectId Id) const {
    return Reasons[Id].Why != flow::Cause::None;
  }
  bool isKeptApart(ObjectId Id) const;
  void judgeWrites();
  void judgeMerged();
  void judgeStandIns();
  void judgeMappings();
  void findOrigins();
  bool staysInRegion(Pointers Written) const;
  /// An unsafe object among those that \p Protected consists of.
  std::optional<flow::Placement> findBreach(const Instance::Demand &Protected);
  flow::Placement placement(ObjectId Id) const;

  Analysis &Solved;
  const Holding *Held;
  /// Why each object is unsafe.
  std::vector<flow::Reason> Reasons;
  /// For each instance, the sites that write through an untrusted pointer.
  std::vector<std::vector<flow::Site>> Checks;
  std::map<ObjectId, std::pair<InstanceId, Instance::Allocation>> Allocated;
  bool IsBlobWritten;
  /// Only describe() needs them.
  std::optional<Routes> Carried;
};

} // namespace stockade::solver

#endif
