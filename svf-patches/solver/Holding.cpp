#include "solver/Holding.h"

#include "solver/Placing.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

Holding::Holding(Analysis &Solved) : Solved(Solved) {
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

bool Holding::hold(Element Target, Point Write) {
  Memory &Heap = Solved.Heap;
  auto IsMerged = [&](ObjectId Id) {
    return Heap.mergerOf(Id).Why != Cause::None;
  };
  if (Target < Blob)
    return false;
  if (Target != Blob && !IsMerged(Heap.objectOf(Target))) {
    std::optional<Point> &Known = Writes[Heap.objectOf(Target)];
    bool IsNews = !Known;
    Known = Known.value_or(Write);
    return IsNews;
  }
  if (std::exchange(IsBlobHeld, true))
    return false;
  for (ObjectId Id = 0; Id < Writes.size(); ++Id)
    if (IsMerged(Id) && !Writes[Id])
      Writes[Id] = Write;
  return true;
}

void Holding::findWrites() {
  Memory &Heap = Solved.Heap;
  Writes.resize(Heap.objectCount());
  for (const Instance &Writer : Solved.Instances)
    for (const Instance::Use &Write : Writer.Writes)
      if (Heap.has(Write.Through, Suspect))
        for (Element Target : Heap.members(Write.Through))
          hold(Target, {Writer.Function, Write.Where});

  for (bool Changed = true; std::exchange(Changed, false);)
    for (const auto &[StandIn, Real] : Solved.StoodFor)
      if (std::optional<Point> Write = Writes[StandIn];
          Write && !Solved.Program.Globals[StandIn].StandsForReading)
        for (Element Target : Heap.graph().members(Real))
          Changed |= hold(Target, *Write);
}

/// Returns whether any more loads have become suspect.
bool Holding::spread(const std::vector<bool> &IsUnsafe, bool IsBlobUnsafe) {
  Memory &Heap = Solved.Heap;
  bool IsBlobOpen = IsBlobUnsafe || IsBlobHeld;
  // A constant is never written, whatever class an imprecise set gives it.
  auto IsOpen = [&](ObjectId Id) {
    return Heap.kindOf(Id) == ObjectKind::Variable &&
           ((Id < IsUnsafe.size() && IsUnsafe[Id]) || writeOf(Id) ||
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
    for (const auto &[Field, Containers] : Solved.StoodFor)
      if (Heap.kindOf(Field) == ObjectKind::Variable &&
          std::ranges::any_of(Heap.graph().members(Containers), LeadsToOpen))
        Changed |= Heap.suspectContents(Field);
  return IsNews;
}

} // namespace stockade::solver
