#include "solver/Guarding.h"

namespace stockade::solver {

std::vector<Element> guardedBy(Memory &Heap,
                               const Instance::Demand &Protected) {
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
  for (Add(Protected.Through,
           Protected.IsPlain ? Role::Container : Role::Value);
       !Pending.empty();) {
    auto [Next, As] = Pending.back();
    Pending.pop_back();
    if (Next == Blob)
      Guarded.push_back(Next);
    if (Next <= Blob ||
        Heap.kindOf(Heap.objectOf(Next)) != ObjectKind::Variable)
      continue;
    ObjectId Id = Heap.objectOf(Next);
    Guarded.push_back(Next);
    if (auto Field = Heap.StoodFor.find(Id); Field != Heap.StoodFor.end())
      Add(Pointers::many(Field->second), Role::Container);
    if (As == Role::Value)
      for (Node Held : Heap.contentsOf(Id))
        Add(Pointers::many(Held), Role::Value);
  }
  return Guarded;
}

std::vector<bool> findGuarded(Analysis &Solved) {
  std::vector<bool> IsGuarded(Solved.Heap.objectCount());
  for (const Instance &Each : Solved.Instances)
    for (const Instance::Demand &Demand : Each.Demands)
      for (Element Member : guardedBy(Solved.Heap, Demand))
        if (Member != Blob)
          IsGuarded[Solved.Heap.objectOf(Member)] = true;
  return IsGuarded;
}

} // namespace stockade::solver
