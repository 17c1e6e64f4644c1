// Memory: giving up on objects, soundly. The blob has no fields and no parts:
// whatever is stored in it joins it, and a load from it gives all of it.

#include "solver/Memory.h"

#include <algorithm>

namespace stockade::solver {

static constexpr int64_t LocationsPerObject = 2;

bool Memory::isFollowable(Element Member) const {
  return Member > Blob && kindOf(objectOf(Member)) != ObjectKind::Function;
}

namespace {
/// Counts some of the members of a set against a limit.
class Tally {
public:
  void add(ObjectId Holder) { Holders.push_back(Holder); }

  /// How many more fit, which is negative if too many are there.
  int64_t room(int64_t Limit) {
    auto Locations = static_cast<int64_t>(Holders.size());
    sortUniquely(Holders);
    return std::min(Limit - static_cast<int64_t>(Holders.size()),
                    LocationsPerObject * Limit - Locations);
  }

private:
  std::vector<ObjectId> Holders;
};
} // namespace

std::optional<Group> Memory::groupOf(Element Member) const {
  if (Member <= Blob || representative(Member) != Member)
    return std::nullopt;
  const Object &In = Objects[objectOf(Member)];
  if (In.Kind == ObjectKind::Variable)
    return In.IsOwn ? Own : Others;
  return In.IsOwn ? std::nullopt : std::optional(Constants);
}

Elements Memory::thin(Graph::Crowd &Crowding, Elements Members) {
  const SetLimit Limits = Callbacks.Limit(Crowding);
  for (Element &Member : Members)
    Member = representative(Member);
  sortUniquely(Members);
  // The blob already stands for the constants in it.
  if (Limits[Constants] != NoLimit && std::ranges::binary_search(Members, Blob))
    std::erase_if(Members, [&](Element Member) {
      return groupOf(Member) == Constants && leadsToBlob(Member);
    });

  std::array<Tally, GroupCount> Tallies;
  for (Element Member : Members)
    if (std::optional<Group> In = groupOf(Member))
      Tallies[*In].add(objectOf(Member));
  int64_t Spare = NoLimit;
  for (unsigned In = 0; In < GroupCount; ++In) {
    int64_t Room = Tallies[In].room(Limits[In]);
    Crowding.Sheds[In] = Crowding.Sheds[In] || Room < 0;
    Spare = Crowding.Sheds[In] ? 0 : std::min(Spare, Room);
  }
  // Looking again at each doubling finds those constants early, at little cost.
  if (Limits[Constants] != NoLimit)
    Spare = std::min(Spare, std::ssize(Members));

  for (Element &Member : Members) {
    if (std::optional<Group> In = groupOf(Member); In && Crowding.Sheds[*In]) {
      mergeOne(Member, {flow::Cause::Crowded, {Crowding.Owner, flow::NoSite}});
      Member = Blob;
    }
  }
  sortUniquely(Members);
  Crowding.Room = std::min<int64_t>(std::ssize(Members) + Spare, NoLimit);
  return Members;
}

Memory::Merger Memory::mergerOfContents(ObjectId Id) const {
  Merger Because = mergerOf(Id);
  // Foreign code does reach them, but they were neither cast nor in a crowd.
  return Because.Why == flow::Cause::Foreign
             ? Because
             : Merger{flow::Cause::Merged,
                      {Because.Where.Function, flow::NoSite}};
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
      Sets.connect(Held.Written,
                   mergingNode(mergerOfContents(objectOf(Member))));
    if (In.Kind == ObjectKind::Variable)
      Sets.connect(BlobContents, Held.Read);
  }
  if (In.Kind == ObjectKind::Variable)
    for (const Transfer &Order : std::exchange(In.Transfers, {}))
      transfer(Order.To, Blob, Order.Size);
}

} // namespace stockade::solver
