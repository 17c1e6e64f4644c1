// Memory: a borrowed field as an object of its own.
//
// A reference to one field of a struct leads to no other field. So when such a
// reference gets lost among the merged objects, as that to a database
// connection does, the rest of the struct can stay apart. The part and its
// place in the whole copy their contents to each other.

#include "solver/Memory.h"

namespace stockade::solver {

Element Memory::partAt(Element Start, uint64_t Size) {
  if (isBlob(Start) || !isFollowable(Start))
    return representative(Start);
  const Object &Whole = Objects[objectOf(Start)];
  Position At = Locations[Start].At;
  // A part is smaller than its whole, which ends any chain of them.
  bool Fits =
      !Whole.Size || (Size < Whole.Size && At.Offset + Size <= Whole.Size);
  if (Whole.Kind != ObjectKind::Variable || At.Stride || At.Offset < 0 || !Fits)
    return Start;
  auto [Entry, IsNew] = Parts.try_emplace({Start, Size});
  if (IsNew) {
    ObjectId Part = addObject(ObjectKind::Variable, Size);
    Objects[Part].IsOwn = Whole.IsOwn;
    Entry->second = addressOf(Part);
    Sets.insert(StoodFor[Part] = Sets.addNode(), Start);
    transfer(Entry->second, Start, Size);
    transfer(Start, Entry->second, Size);
  }
  return Entry->second;
}

Pointers Memory::lend(Pointers Whole, uint64_t Size) {
  if (!Whole.isMany())
    return Whole.isOne() ? Pointers::one(partAt(Whole.Id, Size)) : Whole;
  auto [To, IsNew] = nodeFor({flow::Op::Lend, Whole, {}, Size});
  if (IsNew)
    forEach(Whole, [=, this](Element Member) {
      Sets.insert(To, partAt(Member, Size));
    });
  return Pointers::many(To);
}

} // namespace stockade::solver
