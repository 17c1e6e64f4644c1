#include "solver/Holding.h"

#include "solver/Guarding.h"
#include "solver/Placing.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

Holding::Holding(Analysis &Solved)
    : Solved(Solved), IsGuarded(findGuarded(Solved)) {
  findInGuarded();
  findIndexed();
  Solved.Heap.startSuspecting();
  Placing Placed(Solved);
  std::vector<bool> IsUnsafe(Solved.Heap.objectCount());
  for (ObjectId Id = 0; Id < IsUnsafe.size(); ++Id)
    IsUnsafe[Id] = Placed.classOf(Id) == Class::Unsafe;
  spread(IsUnsafe, Placed.isBlobUnsafe());
  do {
    Solved.settle();
    findWrites();
  } while (spread(IsUnsafe, Placed.isBlobUnsafe()));
}

void Holding::findInGuarded() {
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const auto &[Part, Wholes] : Solved.Heap.StoodFor)
      if (!InGuarded.contains(Part) && mayBeGuarded(Pointers::many(Wholes)))
        Changed = InGuarded.insert(Part).second;
}

bool Holding::mayBeGuarded(Pointers Targets) const {
  return std::ranges::any_of(Solved.Heap.members(Targets), [&](Element Target) {
    return Target > Blob && (isGuarded(Solved.Heap.objectOf(Target)) ||
                             InGuarded.contains(Solved.Heap.objectOf(Target)));
  });
}

bool Holding::hold(Element Target, const Reason &Because) {
  Memory &Heap = Solved.Heap;
  Reasons.resize(Heap.objectCount());
  auto Hold = [&](ObjectId Id) {
    bool IsNews = !reasonOf(Id);
    if (IsNews)
      Reasons[Id] = Because;
    return IsNews;
  };
  if (!Heap.leadsToBlob(Target))
    return Target > Blob && Hold(Heap.objectOf(Target));
  if (std::exchange(IsBlobHeld, true))
    return false;
  for (ObjectId Id = 0; Id < Reasons.size(); ++Id)
    if (Heap.isMerged(Id))
      Hold(Id);
  return true;
}

void Holding::holdContainers() {
  Memory &Heap = Solved.Heap;
  for (bool Changed = true; std::exchange(Changed, false);)
    for (const auto &[StandIn, Real] : Heap.StoodFor)
      if (reasonOf(StandIn) && !Solved.standsForReading(StandIn))
        for (Element Target : Heap.graph().members(Real))
          Changed |= hold(Target, Reason(Reasons[StandIn]));
}

void Holding::findIndexed() {
  Memory &Heap = Solved.Heap;
  auto Stays = [&](Element Target) {
    return Target > Blob &&
           (Heap.kindOf(Heap.objectOf(Target)) != ObjectKind::Variable ||
            IsGuarded[Heap.objectOf(Target)] ||
            InGuarded.contains(Heap.objectOf(Target)));
  };
  for (const Instance &Reader : Solved.Instances)
    for (const Instance::Use &Step : Reader.Indexings)
      for (Element Target : Heap.members(Step.Through))
        if (!Stays(Target))
          hold(Target, {Cause::Indexed, {}, {Reader.Function, Step.Where}, {}});
  holdContainers();
}

void Holding::findWrites() {
  Memory &Heap = Solved.Heap;
  for (const Instance &Writer : Solved.Instances)
    for (const Instance::Use &Write : Writer.Writes)
      if (Heap.has(Write.Through, Suspect))
        for (Element Target : Heap.members(Write.Through))
          hold(Target,
               {Cause::Suspect, {}, {Writer.Function, Write.Where}, {}});
  holdContainers();
}

/// Returns whether any more loads have become suspect.
bool Holding::spread(const std::vector<bool> &IsUnsafe, bool IsBlobUnsafe) {
  Memory &Heap = Solved.Heap;
  bool IsBlobOpen = IsBlobUnsafe || IsBlobHeld;
  // A constant is never written, whatever class an imprecise set gives it.
  auto IsOpen = [&](ObjectId Id) {
    return Heap.kindOf(Id) == ObjectKind::Variable &&
           ((Id < IsUnsafe.size() && IsUnsafe[Id]) || reasonOf(Id) ||
            Heap.hasSuspectContents(Id));
  };
  bool IsNews = IsBlobOpen && Heap.suspectBlobContents();
  for (ObjectId Id = 0; Id < Heap.objectCount(); ++Id)
    if (IsOpen(Id))
      IsNews |= Heap.suspectContents(Id);

  // A field that is known by its type lies in its containers, which may be
  // such fields in turn.
  auto LeadsToOpen = [&](Element Target) {
    return Target == Blob ? IsBlobOpen
                          : Target > Blob && IsOpen(Heap.objectOf(Target));
  };
  for (bool Changed = true; std::exchange(Changed, false); IsNews |= Changed)
    for (const auto &[Field, Containers] : Heap.StoodFor)
      if (Heap.kindOf(Field) == ObjectKind::Variable &&
          std::ranges::any_of(Heap.graph().members(Containers), LeadsToOpen))
        Changed |= Heap.suspectContents(Field);
  return IsNews;
}

} // namespace stockade::solver
