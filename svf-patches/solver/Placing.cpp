#include "solver/Placing.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

Placing::Placing(Analysis &Solved)
    : Solved(Solved), Reasons(Solved.Heap.objectCount()),
      Checks(Solved.Instances.size()), IsBlobWritten(Solved.HasForeignWrites) {
  for (InstanceId Id = 0; Id < Solved.Instances.size(); ++Id)
    for (const Instance::Allocation &Each : Solved.Instances[Id].Allocations)
      Allocated.insert({Each.Object, {Id, Each}});
  judgeWrites();
  judgeMerged();
  findOrigins();
  judgeStandIns();
}

void Placing::judgeWrites() {
  Memory &Heap = Solved.Heap;
  for (InstanceId Id = 0; Id < Solved.Instances.size(); ++Id) {
    const Instance &Writer = Solved.Instances[Id];
    for (const Instance::Use &Write : Writer.Writes) {
      std::vector<Element> Targets = Heap.members(Write.Through);
      if (Targets.empty() || Targets.front() != Untrusted)
        continue;
      Checks[Id].push_back(Write.Where);
      for (Element Target : Targets) {
        IsBlobWritten |= Target == Blob;
        if (Target <= Blob)
          continue;
        ObjectId Object = Heap.objectOf(Target);
        IsBlobWritten |= Heap.mergerOf(Object).Why != Cause::None;
        if (!isUnsafe(Object))
          Reasons[Object] = {Cause::Written, {}, {Writer.Function, Write.Where}, {}};
      }
    }
  }
}

void Placing::judgeMerged() {
  // The blob of a program that has no untrusted write to it can stay safe.
  for (ObjectId Id = 0; IsBlobWritten && Id < Reasons.size(); ++Id) {
    auto [Why, Where] = Solved.Heap.mergerOf(Id);
    if (Why != Cause::None)
      Reasons[Id] = {Why, {}, Where, {}};
  }
}

void Placing::findOrigins() {
  for (const Instance &Marker : Solved.Instances) {
    for (const Instance::Use &Mark : Marker.Marks) {
      for (Element Target : Solved.Heap.members(Mark.Through)) {
        if (Target <= Blob)
          continue;
        Reason &Because = Reasons[Solved.Heap.objectOf(Target)];
        bool IsBetter = Because.Origin.Where == NoSite ||
                        (Marker.Function == Because.Use.Function && Because.Origin.Function != Because.Use.Function);
        if (Because.Why == Cause::Written && IsBetter)
          Because.Origin = {Marker.Function, Mark.Where};
      }
    }
  }
}

void Placing::judgeStandIns() {
  for (bool Changed = true; std::exchange(Changed, false);) {
    for (const auto &[StandIn, Real] : Solved.StoodFor) {
      // What is only ever read has to move for foreign code's sake alone.
      bool IsReadOnly = Solved.Heap.kindOf(StandIn) == ObjectKind::Constant;
      if (IsReadOnly ? Reasons[StandIn].Why != Cause::Foreign : !isUnsafe(StandIn))
        continue;
      for (Element Target : Solved.Heap.graph().members(Real)) {
        bool IsMerged = Target == Blob || (Target > Blob && Solved.Heap.mergerOf(Solved.Heap.objectOf(Target)).Why != Cause::None);
        if (IsMerged && !std::exchange(IsBlobWritten, true)) {
          judgeMerged();
          Changed = true;
        }
        if (Target > Blob && !isUnsafe(Solved.Heap.objectOf(Target))) {
          Reasons[Solved.Heap.objectOf(Target)] = Reasons[StandIn];
          Changed = true;
        }
      }
    }
  }
}

Placement Placing::placement(ObjectId Id) const {
  Placement Result{{}, false, Reasons[Id]};
  auto Entry = Allocated.find(Id);
  if (Entry == Allocated.end())
    return Result;
  const Instance *Owner = &Solved.Instances[Entry->second.first];
  Result.Allocation = {Owner->Function, Entry->second.second.Where};
  Result.IsHeap = Entry->second.second.IsHeap;
  while (Owner->Caller) {
    auto [Caller, Where] = *Owner->Caller;
    Owner = &Solved.Instances[Caller];
    Result.Because.Context.push_back({Owner->Function, Where});
  }
  return Result;
}

void Placing::findBreaches(Point Demand, Pointers Protected, Verdict &Into) {
  Memory &Heap = Solved.Heap;
  std::vector<Element> Pending = Heap.members(Protected);
  std::set<ObjectId> Seen;
  while (!Pending.empty()) {
    Element Next = Pending.back();
    Pending.pop_back();
    if (Next == Blob && IsBlobWritten)
      return Into.Breaches.push_back({Demand, {{}, false, {Cause::Merged, {}, {}, {}}}});
    if (Next <= Blob || Heap.kindOf(Heap.objectOf(Next)) != ObjectKind::Variable)
      continue;
    ObjectId Id = Heap.objectOf(Next);
    if (isUnsafe(Id))
      return Into.Breaches.push_back({Demand, placement(Id)});
    if (Seen.insert(Id).second)
      for (Node Held : Heap.contentsOf(Id))
        std::ranges::copy(Heap.graph().members(Held), std::back_inserter(Pending));
  }
}

void Placing::describe(Verdict &Into) {
  Into.Globals.assign(Reasons.begin(), Reasons.begin() + static_cast<ptrdiff_t>(Solved.Program.Globals.size()));
  for (const auto &[Id, Where] : Allocated)
    if (Where.second.IsHeap || isUnsafe(Id))
      Into.Placements.push_back(placement(Id));
  for (const Instance &Each : Solved.Instances)
    for (const Instance::Use &Demand : Each.Demands)
      findBreaches({Each.Function, Demand.Where}, Demand.Through, Into);
}

} // namespace stockade::solver
