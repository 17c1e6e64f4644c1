#include "solver/Routes.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

/// Keeps the search cheap for an object that much of the program leads to.
static constexpr size_t MostHolders = 64;
/// A call that carries more than this says little about any one object.
static constexpr size_t LargestSet = 16;

Routes::Routes(Analysis &Solved) : Solved(Solved) {
  if (!Solved.Program.WantsRoutes)
    return;
  Memory &Heap = Solved.Heap;
  auto ObjectsIn = [&](const std::vector<Pointers> &Sets) {
    std::set<ObjectId> Found;
    for (Pointers Each : Sets)
      if (!Each.isMany() || Heap.graph().count(Each.Id) <= LargestSet)
        for (Element Member : Heap.members(Each))
          if (Member > Blob)
            Found.insert(Heap.objectOf(Member));
    return Found;
  };
  for (ObjectId Id = 0; Id < Heap.objectCount(); ++Id)
    for (Node Cell : Heap.contentsOf(Id))
      for (ObjectId Held : ObjectsIn({Pointers::many(Cell)}))
        Containers[Held].insert(Id);

  for (InstanceId Id = 0; Id < Solved.Instances.size(); ++Id) {
    const Instance &Caller = Solved.Instances[Id];
    for (const Instance::Crossing &Call : Caller.Crossings) {
      Point At{Caller.Function, Call.Where};
      // The callee may also store an object in what it was given.
      for (ObjectId Passed : ObjectsIn(Call.Arguments)) {
        Steps[Passed].push_back({Id, Call.Callee, At});
        Steps[Passed].push_back({Call.Callee, Id, At});
      }
      for (ObjectId Returned : ObjectsIn(Call.Results))
        Steps[Returned].push_back({Call.Callee, Id, At});
    }
  }
}

std::vector<ObjectId> Routes::holdersOf(ObjectId Carried) const {
  std::vector<ObjectId> Holders{Carried};
  for (size_t Next = 0; Next < Holders.size(); ++Next)
    if (auto Entry = Containers.find(Holders[Next]); Entry != Containers.end())
      for (ObjectId Outer : Entry->second)
        if (Holders.size() < MostHolders && !std::ranges::count(Holders, Outer))
          Holders.push_back(Outer);
  return Holders;
}

std::vector<Point> Routes::find(ObjectId Carried, InstanceId Start,
                                uint32_t Goal) const {
  std::unordered_map<InstanceId, std::vector<const Step *>> Leaving;
  for (ObjectId Holder : holdersOf(Carried))
    if (auto Entry = Steps.find(Holder); Entry != Steps.end())
      for (const Step &Each : Entry->second)
        Leaving[Each.From].push_back(&Each);

  std::unordered_map<InstanceId, const Step *> Arrival{{Start, nullptr}};
  for (std::deque Pending{Start}; !Pending.empty(); Pending.pop_front()) {
    InstanceId Here = Pending.front();
    if (Solved.Instances[Here].Function == Goal) {
      std::vector<Point> Route;
      for (const Step *Last = Arrival[Here]; Last; Last = Arrival[Last->From])
        Route.push_back(Last->Call);
      std::ranges::reverse(Route);
      return Route;
    }
    for (const Step *Next : Leaving[Here])
      if (Arrival.try_emplace(Next->To, Next).second)
        Pending.push_back(Next->To);
  }
  return {};
}

} // namespace stockade::solver
