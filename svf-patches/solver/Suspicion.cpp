// Memory: which pointers are suspect. That depends on the classes of objects,
// so it is spread once the sets are otherwise complete. Until then it is only
// noted, and costs the analysis no steps.

#include "solver/Memory.h"

namespace stockade::solver {

/// A longer copy is taken to cover every word of its destination.
static constexpr uint64_t LongestExactCopy = 512;

void Memory::suspect(Node Set) {
  if (IsSuspecting)
    Sets.insert(Set, Suspect);
  else
    SuspectSets.push_back(Set);
}

void Memory::suspectCopy(const Transfer &Order) {
  if (!IsSuspecting)
    SuspectCopies.push_back(Order);
  else if (Order.Size == 0 || Order.Size > LongestExactCopy)
    write(Order.To, {0, flow::WordSize}, flow::WordSize,
          Pointers::one(Suspect));
  else
    write(Order.To, {}, Order.Size, Pointers::one(Suspect));
}

void Memory::startSuspecting() {
  IsSuspecting = true;
  for (Node Set : std::exchange(SuspectSets, {}))
    suspect(Set);
  for (const Transfer &Order : std::exchange(SuspectCopies, {}))
    suspectCopy(Order);
}

bool Memory::suspectContents(ObjectId Id) {
  Object &In = Objects[Id];
  if (std::exchange(In.HasSuspectContents, true))
    return false;
  for (const auto &[At, Held] : In.Cells)
    suspect(Held.Read);
  // By index, since a copy may add orders.
  for (size_t Index = 0; Index < In.Transfers.size(); ++Index)
    suspectCopy(Transfer(In.Transfers[Index]));
  return true;
}

bool Memory::suspectBlobContents() {
  suspect(BlobContents);
  return !std::exchange(IsBlobSuspect, true);
}

} // namespace stockade::solver
