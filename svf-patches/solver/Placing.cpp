#include "solver/Placing.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

Placing::Placing(Analysis &Solved, const Holding *Held)
    : Solved(Solved), Held(Held), Reasons(Solved.Heap.objectCount()),
      Checks(Solved.Instances.size()), IsBlobWritten(Solved.HasForeignWrites) {
  for (InstanceId Id = 0; Id < Solved.Instances.size(); ++Id)
    for (const Instance::Allocation &Each : Solved.Instances[Id].Allocations)
      Allocated.insert({Each.Object, {Id, Each}});
  judgeWrites();
  judgeMerged();
  findOrigins();
  judgeStandIns();
  judgeIndexed();
  judgeMappings();
}

Class Placing::classOf(ObjectId Id) const {
  if (isUnsafe(Id))
    return Class::Unsafe;
  return Held && Held->writeOf(Id) ? Class::Held : Class::Safe;
}

uint32_t Placing::arenaOf(const Instance::Allocation &Made) const {
  return Made.IsHeap && Reasons[Made.Object].Why == Cause::Indexed
             ? static_cast<uint32_t>(abi::Arena::Indexed)
             : Made.Arena;
}

/// Takes what an over-read could start from away from the objects that stay.
void Placing::judgeIndexed() {
  if (std::ranges::all_of(Solved.Instances,
                          [](auto &Each) { return Each.Indexings.empty(); }))
    return;
  Memory &Heap = Solved.Heap;
  // All the merged objects have one class, so one number stands for them.
  const ObjectId Merged = Reasons.size();
  auto IsMerged = [&](ObjectId Id) {
    return Heap.mergerOf(Id).Why != Cause::None;
  };
  auto GroupOf = [&](Element Target) {
    return Target == Blob || IsMerged(Heap.objectOf(Target))
               ? Merged
               : Heap.objectOf(Target);
  };
  std::set<ObjectId> Settled;
  for (const Instance &Each : Solved.Instances)
    for (const Instance::Use &Demand : Each.Demands)
      for (Element Guarded : guardedBy(Demand.Through))
        Settled.insert(GroupOf(Guarded));

  for (const Instance &Reader : Solved.Instances)
    for (const Instance::Use &Step : Reader.Indexings)
      for (Element Target : Heap.members(Step.Through)) {
        if (Target < Blob || !Settled.insert(GroupOf(Target)).second)
          continue;
        if (ObjectId Id = GroupOf(Target); Id == Merged)
          IsBlobWritten = true;
        else if (!isUnsafe(Id) && Heap.kindOf(Id) == ObjectKind::Variable)
          Reasons[Id] = {Cause::Indexed, {}, {Reader.Function, Step.Where}, {}};
      }
  judgeMerged();
  judgeStandIns();
}

/// The runtime has no held mappings.
void Placing::judgeMappings() {
  for (const auto &[Id, Made] : Allocated)
    if (Made.second.IsMapping && classOf(Id) == Class::Held)
      Reasons[Id] = {
          Cause::Written, {}, Held->writeOf(Id).value_or(Point{}), {}};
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
          Reasons[Object] = {
              Cause::Written, {}, {Writer.Function, Write.Where}, {}};
      }
    }
  }
}

/// Statics, thread-locals and mappings stay where they are when they become
/// unsafe, and the blob includes memory that the program did not define.
bool Placing::staysInRegion(Pointers Written) const {
  Memory &Heap = Solved.Heap;
  bool HasTarget = false;
  for (Element Target : Heap.members(Written)) {
    if (Target < Blob)
      continue;
    if (Target == Blob)
      return false;
    ObjectId Object = Heap.objectOf(Target);
    // No correct run writes a constant, such as the table of an empty map.
    if (Heap.kindOf(Object) != ObjectKind::Variable)
      continue;
    auto Made = Allocated.find(Object);
    if (Made == Allocated.end() || Made->second.second.IsMapping ||
        Heap.mergerOf(Object).Why != Cause::None)
      return false;
    HasTarget = true;
  }
  return HasTarget;
}

std::vector<Access> Placing::accesses(InstanceId Id) const {
  const Classes UnsafeOnly = Classes::only(Class::Unsafe);
  std::map<Site, Access> BySite;
  for (Site Where : Checks[Id])
    BySite[Where] = {Where, UnsafeOnly, true};
  for (const Instance::Use &Write : Solved.Instances[Id].Writes) {
    if (auto Entry = BySite.find(Write.Where); Entry != BySite.end())
      Entry->second.IsInRegion =
          Entry->second.IsInRegion && staysInRegion(Write.Through);
    else if (Solved.Heap.has(Write.Through, Suspect))
      BySite[Write.Where] = {Write.Where, UnsafeOnly.with(Class::Held), false};
  }
  BySite.erase(NoSite);
  std::vector<Access> Found;
  Found.reserve(BySite.size());
  for (const auto &[Where, Write] : BySite)
    Found.push_back(Write);
  return Found;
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
                        (Marker.Function == Because.Use.Function &&
                         Because.Origin.Function != Because.Use.Function);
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
      bool IsReadOnly = Solved.Program.Globals[StandIn].StandsForReading;
      if (IsReadOnly ? Reasons[StandIn].Why != Cause::Foreign
                     : !isUnsafe(StandIn))
        continue;
      for (Element Target : Solved.Heap.graph().members(Real)) {
        bool IsMerged =
            Target == Blob ||
            (Target > Blob &&
             Solved.Heap.mergerOf(Solved.Heap.objectOf(Target)).Why !=
                 Cause::None);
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
  Placement Result{{}, false, classOf(Id), Reasons[Id]};
  if (Result.In == Class::Held)
    Result.Because = {
        Cause::Suspect, {}, Held->writeOf(Id).value_or(Point{}), {}};
  auto Entry = Allocated.find(Id);
  if (Entry == Allocated.end())
    return Result;
  const Instance *Owner = &Solved.Instances[Entry->second.first];
  Result.Allocation = {Owner->Function, Entry->second.second.Where};
  Result.IsHeap = Entry->second.second.IsHeap;
  Result.Arena = arenaOf(Entry->second.second);
  const Reason &Because = Reasons[Id];
  if (Point Goal =
          Because.Origin.Where == NoSite ? Because.Use : Because.Origin;
      Carried && Goal.Where != NoSite)
    Result.Because.Route =
        Carried->find(Id, Entry->second.first, Goal.Function);
  while (Owner->Caller) {
    auto [Caller, Where] = *Owner->Caller;
    Owner = &Solved.Instances[Caller];
    Result.Because.Context.push_back({Owner->Function, Where});
  }
  return Result;
}

std::vector<Element> Placing::guardedBy(Pointers Protected) {
  Memory &Heap = Solved.Heap;
  // A field is where its container is, but the container's other fields are no
  // part of it.
  enum class Role : uint8_t { Value, Container };
  std::set<std::pair<Element, Role>> Seen;
  std::vector<std::pair<Element, Role>> Pending;
  auto Add = [&](Pointers Set, Role As) {
    for (Element Member : Heap.members(Set))
      if (Seen.emplace(Member, As).second)
        Pending.emplace_back(Member, As);
  };
  std::vector<Element> Guarded;
  for (Add(Protected, Role::Value); !Pending.empty();) {
    auto [Next, As] = Pending.back();
    Pending.pop_back();
    if (Next == Blob)
      Guarded.push_back(Next);
    if (Next <= Blob ||
        Heap.kindOf(Heap.objectOf(Next)) != ObjectKind::Variable)
      continue;
    ObjectId Id = Heap.objectOf(Next);
    Guarded.push_back(Next);
    if (auto Field = Solved.StoodFor.find(Id); Field != Solved.StoodFor.end())
      Add(Pointers::many(Field->second), Role::Container);
    if (As == Role::Value)
      for (Node Held : Heap.contentsOf(Id))
        Add(Pointers::many(Held), Role::Value);
  }
  return Guarded;
}

std::optional<Placement> Placing::findBreach(Pointers Protected) {
  for (Element Next : guardedBy(Protected)) {
    if (Next == Blob && IsBlobWritten)
      return Placement{{}, false, Class::Unsafe, {Cause::Merged, {}, {}, {}}};
    if (Next != Blob && isUnsafe(Solved.Heap.objectOf(Next)))
      return placement(Solved.Heap.objectOf(Next));
  }
  return std::nullopt;
}

void Placing::describe(Verdict &Into) {
  Carried.emplace(Solved);
  for (ObjectId Id = 0; Id < Solved.Program.Globals.size(); ++Id)
    Into.Globals.push_back(placement(Id));
  for (const auto &[Id, Where] : Allocated)
    if (Where.second.IsHeap || classOf(Id) != Class::Safe)
      Into.Placements.push_back(placement(Id));
  for (const Instance &Each : Solved.Instances)
    for (const Instance::Use &Demand : Each.Demands)
      if (std::optional<Placement> Object = findBreach(Demand.Through))
        Into.Breaches.push_back({{Each.Function, Demand.Where}, *Object});
}

} // namespace stockade::solver
