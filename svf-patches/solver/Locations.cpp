// Memory: objects, and arithmetic on the locations in them.

#include "solver/Memory.h"

#include <numeric>

namespace stockade::solver {

/// A cycle of shifts longer than this is ended by the limit on locations.
static constexpr unsigned LongestCycle = 8;
static constexpr size_t MostLocations = 256;

Position Position::operator+(Position Other) const {
  // Offsets wrap, as addresses do.
  auto Sum = static_cast<int64_t>(static_cast<uint64_t>(Offset) +
                                  static_cast<uint64_t>(Other.Offset));
  auto Common = static_cast<int64_t>(std::gcd(Stride, Other.Stride));
  if (Common == 0)
    return {Sum, 0};
  return {(Sum % Common + Common) % Common, static_cast<uint64_t>(Common)};
}

Memory::Memory(Hooks Given)
    : Callbacks(std::move(Given)),
      Sets({.Representative =
                [this](Element Member) { return isBlob(Member) ? Blob : Member; },
            .Overflow = [this](auto &Members) { return isOverfull(Members); },
            .Spill =
                [this](Element Member) {
                  if (isFollowable(Member) && kindOf(objectOf(Member)) == ObjectKind::Variable)
                    mergeOne(Member, {flow::Cause::Merged, {}});
                },
            .Progress = Callbacks.Progress}),
      Locations(Blob + 1), BlobContents(Sets.addNode()) {
  Sets.insert(BlobContents, Blob);
}

void Memory::setLimit(unsigned MostObjects) {
  Limit = MostObjects;
  Sets.setLimit(MostObjects);
}

ObjectId Memory::addObject(ObjectKind Kind, uint64_t Size) {
  Objects.push_back({Kind, Size});
  return Objects.size() - 1;
}

void Memory::flow(Pointers From, Node To) {
  if (From.isOne())
    Sets.insert(To, From.Id);
  else if (From.isMany())
    Sets.connect(From.Id, To);
}

void Memory::forEach(Pointers Of, Graph::Watcher Visit) {
  if (Of.isOne())
    Visit(Of.Id);
  else if (Of.isMany())
    Sets.watch(Of.Id, std::move(Visit));
}

std::vector<Element> Memory::members(Pointers Of) {
  if (Of.isMany())
    return Sets.members(Of.Id);
  return Of.isOne() ? std::vector{Of.Id} : std::vector<Element>{};
}

Element Memory::locate(ObjectId In, Position At) {
  auto [Entry, IsNew] = Objects[In].Locations.try_emplace(At, Locations.size());
  if (IsNew)
    Locations.push_back({In, At});
  return Entry->second;
}

Element Memory::shifted(Element From, Position By, const void *Step) {
  if (isBlob(From))
    return Blob;
  if (!isFollowable(From))
    return From;
  ObjectId In = objectOf(From);
  Position To = Locations[From].At + By;
  const auto &Known = Objects[In].Locations;
  if (auto Entry = Known.find(To); Entry != Known.end())
    return Entry->second;
  if (Known.size() >= MostLocations + Objects[In].Size / flow::WordSize)
    return locate(In, {0, 1});

  // A step that meets its own result is in a loop, and would go on for ever.
  Element Earlier = From;
  for (unsigned Depth = 0; Depth < LongestCycle && Earlier != Untrusted;
       ++Depth, Earlier = Locations[Earlier].Parent) {
    if (Locations[Earlier].Step == Step) {
      uint64_t Period = std::abs(To.Offset - Locations[Earlier].At.Offset);
      return locate(In, To + Position{0, Period});
    }
  }
  Element Result = locate(In, To);
  Locations[Result].Parent = From;
  Locations[Result].Step = Step;
  return Result;
}

void Memory::shift(Pointers From, Position By, const void *Step, Node To) {
  if (By == Position{})
    return flow(From, To);
  forEach(From, [=, this](Element Member) {
    Sets.insert(To, shifted(Member, By, Step));
  });
}

Pointers Memory::shift(Pointers From, Position By, const void *Step) {
  if (From.isOne() && isFollowable(From.Id))
    return Pointers::one(locate(objectOf(From.Id), Locations[From.Id].At + By));
  if (!From.isMany() || By == Position{})
    return From;
  Node To = Sets.addNode();
  shift(From, By, Step, To);
  return Pointers::many(To);
}

} // namespace stockade::solver
