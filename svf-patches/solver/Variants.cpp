#include "solver/Variants.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

template <typename T> static std::vector<T> sortedSet(std::vector<T> Items) {
  std::ranges::sort(Items);
  Items.erase(std::ranges::unique(Items).begin(), Items.end());
  return Items;
}

static std::vector<Site> affectedSites(const Analysis &Solved,
                                       const Placing &Placed, InstanceId Id) {
  const Instance &Self = Solved.Instances[Id];
  std::vector<Site> Sites = Placed.checks(Id);
  std::ranges::copy(Self.ForeignCalls, std::back_inserter(Sites));
  for (const Instance::Allocation &Each : Self.Allocations)
    if (Placed.isUnsafe(Each.Object))
      Sites.push_back(Each.Where);
  std::erase(Sites, NoSite);
  return sortedSet(std::move(Sites));
}

/// Numbers the instances so that those with equal keys get equal numbers.
static uint32_t partition(std::vector<uint32_t> &Groups, auto KeyOf) {
  std::map<decltype(KeyOf(0)), uint32_t> Numbers;
  std::vector<uint32_t> Refined(Groups.size());
  for (InstanceId Id = 0; Id < Groups.size(); ++Id)
    Refined[Id] = Numbers.try_emplace(KeyOf(Id), Numbers.size()).first->second;
  Groups = std::move(Refined);
  return Numbers.size();
}

std::vector<Variant> findVariants(const Analysis &Solved,
                                  const Placing &Placed) {
  const auto &Instances = Solved.Instances;
  std::vector<std::optional<InstanceId>> Original = Solved.Shared;
  for (InstanceId Id = 0; Id < Instances.size(); ++Id)
    if (!Original[Instances[Id].Function])
      Original[Instances[Id].Function] = Id;

  std::vector<uint32_t> Groups(Instances.size());
  auto IsOriginal = [&](InstanceId Id) {
    return Groups[Id] == Groups[Original[Instances[Id].Function].value_or(Id)];
  };
  auto RedirectsOf = [&](InstanceId Id) {
    std::vector<Redirect> Redirects;
    for (const Instance::Call &Each : Instances[Id].Calls)
      if (!IsOriginal(Each.Callee))
        Redirects.push_back({Each.Where, Groups[Each.Callee]});
    return sortedSet(std::move(Redirects));
  };

  // Split by an instance's own sites, then by its callees until nothing splits.
  uint32_t Count = partition(Groups, [&](InstanceId Id) {
    return std::pair(Instances[Id].Function, affectedSites(Solved, Placed, Id));
  });
  for (uint32_t Before = 0; Before != Count;)
    Before = std::exchange(Count, partition(Groups, [&](InstanceId Id) {
                             return std::pair(Groups[Id], RedirectsOf(Id));
                           }));

  std::vector<Variant> Variants;
  for (InstanceId Id = 0; Id < Instances.size(); ++Id) {
    std::vector<Site> InRegion = Placed.checksInRegion(Id);
    if (Groups[Id] == Variants.size())
      Variants.push_back({Instances[Id].Function, IsOriginal(Id),
                          affectedSites(Solved, Placed, Id), RedirectsOf(Id),
                          InRegion});
    // It is not worth a clone, so it must hold in all that share the variant.
    std::erase_if(Variants[Groups[Id]].InRegion, [&](Site Where) {
      return !std::ranges::binary_search(InRegion, Where);
    });
  }
  return Variants;
}

} // namespace stockade::solver
