#include "solver/Variants.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

template <typename T> static std::vector<T> sortedSet(std::vector<T> Items) {
  std::ranges::sort(Items);
  Items.erase(std::ranges::unique(Items).begin(), Items.end());
  return Items;
}

/// Adds to \p Into what another context of the same call reaches.
static void addTargets(IndirectCall &Into, const IndirectCall &Other) {
  std::ranges::copy(Other.Targets, std::back_inserter(Into.Targets));
  Into.Targets = sortedSet(std::move(Into.Targets));
  Into.Pool = std::min(Into.Pool, Other.Pool);
  Into.MayBeForeign |= Other.MayBeForeign;
  Into.IsSuspect |= Other.IsSuspect;
}

/// Keeps \p Calls in the order of their sites, with one entry for each.
static void addCall(std::vector<IndirectCall> &Calls, const IndirectCall &New) {
  auto Entry =
      std::ranges::lower_bound(Calls, New.Where, {}, &IndirectCall::Where);
  if (Entry == Calls.end() || Entry->Where != New.Where)
    Entry = Calls.insert(Entry, {New.Where});
  addTargets(*Entry, New);
}

/// How the instance's own sites are to be compiled.
static Variant describe(Analysis &Solved, const Placing &Placed,
                        InstanceId Id) {
  const Instance &Self = Solved.Instances[Id];
  Variant Form{.Function = Self.Function, .Accesses = Placed.accesses(Id)};
  for (const Instance::Allocation &Each : Self.Allocations)
    if (Class In = Placed.classOf(Each.Object); In != Class::Safe)
      Form.Allocations.push_back({Each.Where, In, Placed.arenaOf(Each)});
  Form.Allocations = sortedSet(std::move(Form.Allocations));
  for (const IndirectCall &Each : Self.IndirectCalls)
    if (Each.Where != NoSite)
      addCall(Form.IndirectCalls, Each);
  for (auto [Where, Through] : Self.Vouchings)
    if (!Solved.Heap.has(Through, Untrusted) &&
        !Solved.Heap.has(Through, Suspect))
      Form.Vouched.push_back(Where);
  Form.Vouched = sortedSet(std::move(Form.Vouched));
  return Form;
}

/// What is worth a clone. Instances that differ only in the rest share a
/// variant, which absorb() makes true of them all.
static auto distinctionOf(const Variant &Form) {
  std::vector<std::tuple<Site, Classes, bool>> Accesses;
  Accesses.reserve(Form.Accesses.size());
  for (const Access &Each : Form.Accesses)
    Accesses.emplace_back(Each.Where, Each.Allowed, Each.EntersProtected);
  std::vector<Site> Gated;
  for (const IndirectCall &Each : Form.IndirectCalls)
    if (Each.MayBeForeign)
      Gated.push_back(Each.Where);
  return std::tuple(Form.Allocations, Accesses, Gated);
}

static void absorb(Variant &Into, const Variant &Other) {
  for (size_t Index = 0; Index < Into.Accesses.size(); ++Index)
    Into.Accesses[Index].IsInRegion &= Other.Accesses[Index].IsInRegion;
  for (const IndirectCall &Each : Other.IndirectCalls)
    addCall(Into.IndirectCalls, Each);
  std::erase_if(Into.Vouched, [&](Site Where) {
    return !std::ranges::binary_search(Other.Vouched, Where);
  });
}

/// Splits \p Count groups so that only instances with equal keys share a
/// number.
static uint32_t refine(std::vector<uint32_t> &Groups, uint32_t Count,
                       auto KeyOf) {
  std::vector<std::map<decltype(KeyOf(0)), uint32_t>> Numbers(Count);
  std::vector<uint32_t> Refined(Groups.size());
  uint32_t Next = 0;
  for (InstanceId Id = 0; Id < Groups.size(); ++Id) {
    auto [Entry, IsNew] = Numbers[Groups[Id]].try_emplace(KeyOf(Id), Next);
    Next += IsNew;
    Refined[Id] = Entry->second;
  }
  Groups = std::move(Refined);
  return Next;
}

std::vector<Variant> findVariants(Analysis &Solved, const Placing &Placed) {
  const auto &Instances = Solved.Instances;
  std::vector<std::optional<InstanceId>> Original = Solved.Shared;
  for (InstanceId Id = 0; Id < Instances.size(); ++Id)
    if (!Original[Instances[Id].Function])
      Original[Instances[Id].Function] = Id;

  std::vector<uint32_t> Groups;
  for (const Instance &Each : Instances)
    Groups.push_back(Each.Function);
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

  std::vector<Variant> Forms;
  Forms.reserve(Instances.size());
  for (InstanceId Id = 0; Id < Instances.size(); ++Id)
    Forms.push_back(describe(Solved, Placed, Id));

  // Split by an instance's own sites, then by its callees until nothing splits.
  uint32_t Count =
      refine(Groups, Solved.Program.Functions.size(),
             [&](InstanceId Id) { return distinctionOf(Forms[Id]); });
  for (uint32_t Before = 0; Before != Count;)
    Before = std::exchange(Count, refine(Groups, Count, RedirectsOf));

  std::vector<Variant> Variants;
  for (InstanceId Id = 0; Id < Instances.size(); ++Id) {
    if (Groups[Id] < Variants.size()) {
      absorb(Variants[Groups[Id]], Forms[Id]);
      continue;
    }
    Variant &New = Variants.emplace_back(std::move(Forms[Id]));
    New.IsOriginal = IsOriginal(Id);
    New.Redirects = RedirectsOf(Id);
  }
  return Variants;
}

} // namespace stockade::solver
