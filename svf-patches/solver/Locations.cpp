// Memory: objects, and arithmetic on the locations in them.

#include "solver/Memory.h"

#include <algorithm>
#include <numeric>

namespace stockade::solver {

/// A cycle of shifts longer than this is ended by the limit on locations.
static constexpr unsigned LongestCycle = 8;
static constexpr size_t MostLocations = 128;
static constexpr size_t MostStrides = 3;
static constexpr Position AnyByte{0, 1};

Position Position::operator+(Position Other) const {
  // Offsets wrap, as addresses do.
  auto Sum = static_cast<int64_t>(static_cast<uint64_t>(Offset) +
                                  static_cast<uint64_t>(Other.Offset));
  auto Common = static_cast<int64_t>(std::gcd(Stride, Other.Stride));
  if (Common == 0)
    return {Sum, 0};
  return {(Sum % Common + Common) % Common, static_cast<uint64_t>(Common)};
}

Memory::Memory(Hooks Given, const Tuning &Tuned)
    : Callbacks(std::move(Given)),
      Sets({.Representatives = Representatives,
            .Thin =
                [this](Graph::Crowd &Crowding, Elements Members) {
                  return thin(Crowding, std::move(Members));
                },
            .Progress = Callbacks.Progress},
           Tuned),
      Locations(Blob + 1), BlobContents(Sets.addHub()) {
  Sets.insert(BlobContents, Blob);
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

bool Memory::has(Pointers Set, Element Member) {
  return Set.isMany() ? Sets.has(Set.Id, Member)
                      : Set.isOne() && Set.Id == Member;
}

void Memory::replace(Object &Replaced, Element By) {
  Replaced.Anywhere = By;
  for (const auto &[At, Location] : Replaced.Locations)
    Representatives[Location] = By;
}

Element Memory::locate(ObjectId In, Position At) {
  // Steps that are not whole words could end on any word.
  if (At.Stride % flow::WordSize != 0)
    At = AnyByte;
  auto [Entry, IsNew] = Objects[In].Locations.try_emplace(At, Locations.size());
  if (IsNew) {
    Locations.push_back({In, At});
    Representatives.push_back(Objects[In].Anywhere.value_or(Entry->second));
  }
  return Entry->second;
}

/// An object that is walked in many ways is being taken for several types, and
/// telling its fields apart would cost much and gain nothing.
bool Memory::isConfused(ObjectId Id, uint64_t NewStride) {
  Object &In = Objects[Id];
  if (NewStride && std::ranges::count(In.Strides, NewStride) == 0)
    In.Strides.push_back(NewStride);
  return In.Anywhere || In.Strides.size() > MostStrides ||
         In.Locations.size() >= MostLocations + In.Size / flow::WordSize;
}

std::optional<Element> Memory::shifted(Element From,
                                       const flow::Statement &Step) {
  if (isBlob(From))
    return Blob;
  if (!isFollowable(From))
    return From;
  ObjectId In = objectOf(From);
  Position To = Locations[From].At + Position{Step.Offset, Step.Stride};
  // No correct run takes this step: the pointer is here by imprecision.
  if (uint64_t Size = Objects[In].Size; Size && !Step.MayLeave && !To.Stride &&
                                        static_cast<uint64_t>(To.Offset) > Size)
    return std::nullopt;
  if (To.Stride % flow::WordSize != 0)
    return locate(In, To);
  const auto &Known = Objects[In].Locations;
  if (auto Entry = Known.find(To); Entry != Known.end())
    return Entry->second;
  if (isConfused(In, To.Stride)) {
    if (!Objects[In].Anywhere)
      replace(Objects[In], locate(In, AnyByte));
    return Objects[In].Anywhere;
  }

  // A step that meets its own result is in a loop, and would go on for ever.
  Element Earlier = From;
  for (unsigned Depth = 0; Depth < LongestCycle && Earlier != Untrusted;
       ++Depth, Earlier = Locations[Earlier].Parent) {
    if (Locations[Earlier].Step == &Step) {
      uint64_t Period = std::abs(To.Offset - Locations[Earlier].At.Offset);
      return locate(In, To + Position{0, Period});
    }
  }
  Element Result = locate(In, To);
  Locations[Result].Parent = From;
  Locations[Result].Step = &Step;
  return Result;
}

std::pair<Node, bool> Memory::nodeFor(const Operation &Key) {
  auto [Entry, IsNew] = Operations.try_emplace(Key);
  if (IsNew)
    Entry->second = Sets.addNode();
  return {Entry->second, IsNew};
}

void Memory::shift(Pointers From, const flow::Statement &Step, Node To) {
  if (!Step.Offset && !Step.Stride)
    return flow(From, To);
  forEach(From, [this, &Step, To](Element Member) {
    if (std::optional<Element> Moved = shifted(Member, Step))
      Sets.insert(To, *Moved);
  });
}

Pointers Memory::shift(Pointers From, const flow::Statement &Step) {
  Position By{Step.Offset, Step.Stride};
  if (From.isOne() && isFollowable(From.Id))
    return Pointers::one(locate(objectOf(From.Id), Locations[From.Id].At + By));
  if (!From.isMany() || By == Position{})
    return From;
  auto [To, IsNew] = nodeFor({flow::Op::Shift, From, By, Step.MayLeave});
  if (IsNew)
    shift(From, Step, To);
  return Pointers::many(To);
}

} // namespace stockade::solver
