#include "test/oracle/Addresses.h"

#include <utility>

namespace stockade::oracle {

using Form = Object::Form;

static constexpr auto Word = static_cast<int64_t>(flow::WordSize);

static std::set<int64_t> sample(int64_t Offset, uint64_t Stride) {
  std::set<int64_t> Offsets;
  for (int64_t Times : {-8, -1, 0, 1, 2, 8})
    Offsets.insert(Offset + Times * static_cast<int64_t>(Stride));
  return Offsets;
}

Node Addresses::addObject(Object New) {
  New.Size = New.Size ? New.Size : SampledSize;
  return nodeOf({&Objects.emplace_back(std::move(New)), 0});
}

Node Addresses::nodeOf(Address Byte) {
  auto [Entry, IsNew] = Nodes.try_emplace(Byte);
  if (IsNew)
    Meanings[Entry->second = addNode()] = Byte;
  return Entry->second;
}

void Addresses::forEach(Node Set, std::function<void(Node)> Rule) {
  Watches.push_back({Set, std::move(Rule)});
}

void Addresses::settle() {
  for (bool Changed = true; std::exchange(Changed, false);) {
    solve();
    // By index, since a rule may add others.
    for (size_t Index = 0; Index < Watches.size(); ++Index) {
      for (Node Member : members(Watches[Index].Set)) {
        if (Watches[Index].Seen.insert(Member).second) {
          Watches[Index].Rule(Member);
          Changed = true;
        }
      }
    }
  }
}

void Addresses::shift(Node From, const flow::Statement &Step, Node To) {
  if (!Step.Offset && !Step.Stride)
    return copy(From, To);
  forEach(From, [this, &Step, To](Node Member) {
    auto [In, Start] = at(Member);
    if (In->Is != Form::Variable && In->Is != Form::Constant)
      return address(Member, To);
    int64_t Beyond = Step.MayLeave ? 2 * Word : 0;
    for (int64_t Offset : sample(Start + Step.Offset, Step.Stride))
      if (-Beyond <= Offset && Offset <= In->Size + Beyond)
        address(nodeOf({In, Offset}), To);
  });
}

Node Addresses::words(Node From, int64_t Offset, uint64_t Stride,
                      bool WithConstants) {
  Node Words = addNode();
  forEach(From, [=, this](Node Member) {
    auto [In, Start] = at(Member);
    if (In->Is == Form::Outside)
      address(Member, Words);
    if (In->Is == Form::Variable || (In->Is == Form::Constant && WithConstants))
      for (int64_t Byte : sample(Start + Offset, Stride))
        if (0 <= Byte && Byte < In->Size)
          address(nodeOf({In, Byte - Byte % Word}), Words);
  });
  return Words;
}

} // namespace stockade::oracle
