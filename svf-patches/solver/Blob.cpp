// Memory: giving up on objects, soundly. The blob has no fields and no parts:
// whatever is stored in it joins it, and a load from it gives all of it.

#include "solver/Memory.h"

#include <algorithm>

namespace stockade::solver {

static constexpr size_t LocationsPerObject = 2;

bool Memory::isFollowable(Element Member) const {
  return Member > Blob && kindOf(objectOf(Member)) != ObjectKind::Function;
}

bool Memory::isOverfull(const std::vector<Element> &Members,
                        unsigned Limit) const {
  std::vector<ObjectId> Distinct;
  for (Element Member : Members)
    if (Member > Blob && representative(Member) == Member &&
        kindOf(objectOf(Member)) == ObjectKind::Variable)
      Distinct.push_back(objectOf(Member));
  std::ranges::sort(Distinct);
  return Distinct.size() > LocationsPerObject * Limit ||
         Distinct.size() - std::ranges::unique(Distinct).size() > Limit;
}

void Memory::merge(Pointers Leaving, flow::Cause Why, flow::Point Where) {
  if (!Leaving.isNone())
    flow(Leaving, mergingNode({Why, Where}));
}

Node Memory::mergingNode(Merger Because) {
  auto [Entry, IsNew] = MergingNodes.try_emplace(
      {Because.Why, Because.Where.Function, Because.Where.Where});
  if (IsNew) {
    Entry->second = Sets.addHub();
    Sets.watch(Entry->second,
               [=, this](Element Member) { mergeOne(Member, Because); });
  }
  return Entry->second;
}

void Memory::mergeOne(Element Member, Merger Because) {
  if (Member <= Blob)
    return Sets.insert(BlobContents, Member);
  Object &In = Objects[objectOf(Member)];
  if (In.Merged.Why != flow::Cause::None) {
    // Reaching foreign code is the more telling cause.
    if (Because.Why == flow::Cause::Foreign)
      In.Merged = Because;
    return;
  }
  In.Merged = Because;
  if (In.Kind == ObjectKind::Function)
    return Callbacks.FunctionMerged(objectOf(Member));
  // Constants and functions stay themselves for those who know them exactly.
  if (In.Kind == ObjectKind::Variable)
    replace(In, Blob);

  for (const auto &[At, Held] : In.Cells) {
    if (Held.IsWritten)
      Sets.connect(Held.Written, mergingNode(Because));
    if (In.Kind == ObjectKind::Variable)
      Sets.connect(BlobContents, Held.Read);
  }
  if (In.Kind == ObjectKind::Variable)
    for (const Transfer &Order : std::exchange(In.Transfers, {}))
      transfer(Order.To, Blob, Order.Size);
}

} // namespace stockade::solver
