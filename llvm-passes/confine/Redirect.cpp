#include "confine/Redirect.h"

#include "abi/Abi.h"
#include "confine/Address.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Writes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {

namespace {
/// Writes in one block, near the first of them.
struct Group {
  struct Member {
    Use *Pointer;
    int64_t Distance;
  };
  Instruction *First;
  Linear Address;
  SmallVector<Member, 4> Members = {};
  int64_t Start = 0, End = 0;
};
} // namespace

/// The length of \p Written, if the guard can take up all of it.
static std::optional<int64_t> shortLength(const Write &Written) {
  uint64_t Length = 0;
  if (Written.Form == Write::Shape::Fixed)
    Length = Written.Size;
  else if (auto *Count = dyn_cast_or_null<ConstantInt>(Written.Count);
           Count && Written.Size == 1)
    Length = Count->getLimitedValue();
  return Length > 0 && Length <= RedirectReach ? std::optional<int64_t>(Length)
                                               : std::nullopt;
}

static void addToGroup(SmallVectorImpl<Group> &Groups, Instruction &I,
                       Use &Pointer, int64_t Length) {
  constexpr size_t MaxOpen = 16;
  Linear Address = Linear::of(Pointer.get(), I.getDataLayout());
  Group *Into = nullptr;
  for (Group &Open : MutableArrayRef(Groups).take_back(MaxOpen))
    if (Open.First->getParent() == I.getParent() &&
        isWithinRedirectReach(Address.distanceFrom(Open.Address)))
      Into = &Open;
  if (!Into) {
    Groups.push_back({&I, Address});
    Into = &Groups.back();
  }
  int64_t Distance = Address.distanceFrom(Into->Address).value_or(0);
  Into->Members.push_back({&Pointer, Distance});
  Into->Start = std::min(Into->Start, Distance);
  Into->End = std::max(Into->End, Distance + Length);
}

void redirectWrites(ArrayRef<Instruction *> Checked) {
  if (Options::get().Confinement == abi::Confinement::Check)
    return;
  SmallVector<Group> Groups;
  for (Instruction *I : Checked) {
    if (!isAimedAtRegion(*I) ||
        !isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst, MemIntrinsic>(I))
      continue;
    Write Written = writesOf(*I).front();
    std::optional<int64_t> Length = shortLength(Written);
    if (!Length || Written.Pointer->get()->getType()->getPointerAddressSpace())
      continue;
    addToGroup(Groups, *I, *Written.Pointer, *Length);
    clearChecked(*I);
  }
  for (const Group &Writes : Groups) {
    IRBuilder<> B(Writes.First);
    Value *Start =
        offsetBy(B, Writes.Members.front().Pointer->get(), Writes.Start);
    Value *Redirected =
        RedirectCall::create(B, Start, Writes.End - Writes.Start);
    for (auto [Pointer, Distance] : Writes.Members)
      Pointer->set(offsetBy(B, Redirected, Distance - Writes.Start));
  }
}

} // namespace stockade
