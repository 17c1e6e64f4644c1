#include "solver/Placing.h"

#include "solver/Guarding.h"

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
  judgeMappings();
}

Class Placing::classOf(ObjectId Id) const {
  if (isUnsafe(Id))
    return Class::Unsafe;
  return Held && Held->reasonOf(Id) ? Class::Held : Class::Safe;
}

bool Placing::isKeptApart(ObjectId Id) const {
  return classOf(Id) == Class::Held && Held->isGuarded(Id);
}

uint32_t Placing::arenaOf(const Instance::Allocation &Made) const {
  auto Number = [](abi::Arena In) { return static_cast<uint32_t>(In); };
  ObjectId Id = Made.Object;
  if (!Made.IsHeap || classOf(Id) == Class::Safe)
    return NoArena;
  if (isKeptApart(Id))
    return Number(abi::Arena::Protected);
  if (classOf(Id) == Class::Held)
    return Held->reasonOf(Id)->Why == Cause::Indexed
               ? Number(abi::Arena::Indexed)
               : NoArena;
  // The host may free such a block, so it has to come from the host's `malloc`.
  if (Solved.Program.IsLibrary && Solved.Heap.isMerged(Id))
    return Number(abi::Arena::C);
  return Made.Arena ? Made.Arena : NoArena;
}

/// The runtime has no held mappings.
void Placing::judgeMappings() {
  for (const auto &[Id, Made] : Allocated)
    if (Made.second.IsMapping && classOf(Id) == Class::Held)
      Reasons[Id] = {Cause::Written, {}, Held->reasonOf(Id)->Use, {}};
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
        IsBlobWritten |= Heap.leadsToBlob(Target);
        if (Target <= Blob)
          continue;
        ObjectId Object = Heap.objectOf(Target);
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
        Heap.isMerged(Object))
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
    if (auto Entry = BySite.find(Write.Where);
        Entry != BySite.end() && Entry->second.Allowed.has(Class::Held))
      Entry->second.EntersProtected |= Held->mayBeGuarded(Write.Through);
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
    for (const auto &[StandIn, Real] : Solved.Heap.StoodFor) {
      // What is only ever read has to move for foreign code's sake alone.
      if (Solved.standsForReading(StandIn)
              ? Reasons[StandIn].Why != Cause::Foreign
              : !isUnsafe(StandIn))
        continue;
      for (Element Target : Solved.Heap.graph().members(Real)) {
        if (Solved.Heap.leadsToBlob(Target) &&
            !std::exchange(IsBlobWritten, true)) {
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
    Result.Because = *Held->reasonOf(Id);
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

std::optional<Placement>
Placing::findBreach(const Instance::Demand &Protected) {
  for (Element Next : guardedBy(Solved.Heap, Protected)) {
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
    for (const Instance::Demand &Demand : Each.Demands)
      if (std::optional<Placement> Object = findBreach(Demand))
        Into.Breaches.push_back({{Each.Function, Demand.Where}, *Object});
}

} // namespace stockade::solver
