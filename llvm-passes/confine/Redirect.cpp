#include "confine/Redirect.h"

#include "confine/Address.h"
#include "support/Annotations.h"
#include "support/Markers.h"
#include "support/Policy.h"
#include "support/Runtime.h"
#include "support/Writes.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {

/// Bounds a length, the distance between writes that share a marker, and that
/// from a marker to the pointer that is masked. Together they stay within the
/// guard, and within the part that the runtime leaves unused at each edge.
static constexpr int64_t Near = GuardSize / 16;
static constexpr unsigned GsAddressSpace = 256;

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

static bool isNear(std::optional<int64_t> Distance) {
  return Distance && *Distance >= -Near && *Distance <= Near;
}

/// The length of \p Written, if the guard can take up all of it.
static std::optional<int64_t> shortLength(const Write &Written) {
  uint64_t Length = 0;
  if (Written.Form == Write::Shape::Fixed)
    Length = Written.Size;
  else if (auto *Count = dyn_cast_or_null<ConstantInt>(Written.Count);
           Count && Written.Size == 1)
    Length = Count->getLimitedValue();
  return Length > 0 && Length <= Near ? std::optional<int64_t>(Length)
                                      : std::nullopt;
}

static void addToGroup(SmallVectorImpl<Group> &Groups, Instruction &I,
                       Use &Pointer, int64_t Length) {
  constexpr size_t MaxOpen = 16;
  Linear Address = Linear::of(Pointer.get(), I.getDataLayout());
  Group *Into = nullptr;
  for (Group &Open : MutableArrayRef(Groups).take_back(MaxOpen))
    if (Open.First->getParent() == I.getParent() &&
        isNear(Address.distanceFrom(Open.Address)))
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

static Value *offsetBy(IRBuilderBase &B, Value *Pointer, int64_t Bytes) {
  return Bytes == 0 ? Pointer : B.CreatePtrAdd(Pointer, B.getInt64(Bytes));
}

void redirectWrites(ArrayRef<Instruction *> Checked) {
  if (Policy::of(*Checked.front()->getModule()).Form == Confinement::Check)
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

/// Whether \p Pointer is the destination of one instruction, rather than of
/// something that may become a call.
static bool takesSegment(const Use &Pointer) {
  auto &Writer = *cast<Instruction>(Pointer.getUser());
  if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(Writer))
    return false;
  // LLVM drops the segment when it finds that the result only sets a flag.
  if (isa<AtomicRMWInst>(Writer) && !Writer.use_empty())
    return false;
  Write Written = writesOf(Writer).front();
  return Written.Pointer == &Pointer &&
         (!Writer.isAtomic() || Written.Size <= sizeof(uint64_t));
}

/// Makes the writes through \p Absolute use \p Relative, the same place as an
/// offset from %gs.
static void useSegment(Instruction &Absolute, Value *Relative) {
  for (Use &Pointer : make_early_inc_range(Absolute.uses())) {
    if (takesSegment(Pointer)) {
      Pointer.set(Relative);
    } else if (auto *Field = dyn_cast<GetElementPtrInst>(Pointer.getUser())) {
      SmallVector<Value *> Indices(Field->indices());
      useSegment(*Field, IRBuilder<>(Field).CreateGEP(
                             Field->getSourceElementType(), Relative, Indices));
      if (Field->use_empty())
        Field->eraseFromParent();
    }
  }
}

static void lowerRedirect(RedirectCall &Marker, const Region &Unsafe,
                          Confinement Form) {
  // Masking the object rather than its field lets the back end share the
  // result between blocks and lift it out of loops.
  Linear Address = Linear::of(Marker.address(), Marker.getDataLayout());
  auto Offset = static_cast<int64_t>(Address.Offset);
  bool IsField = Address.Terms.size() == 1 && Address.root() && isNear(Offset);
  Value *Masked = IsField ? Address.root() : Marker.address();
  Offset = IsField ? Offset : 0;

  IRBuilder<> B(&Marker);
  if (Form == Confinement::Segue) {
    Value *Relative = B.CreateIntToPtr(Unsafe.maskedOffset(B, Masked),
                                       B.getPtrTy(GsAddressSpace));
    useSegment(Marker, offsetBy(B, Relative, Offset));
  }
  if (!Marker.use_empty())
    Marker.replaceAllUsesWith(offsetBy(B, Unsafe.mask(B, Masked), Offset));
  Marker.eraseFromParent();
}

unsigned lowerRedirects(Function &F) {
  SmallVector<RedirectCall *> Markers = collect<RedirectCall>(F);
  if (Markers.empty())
    return 0;
  const Region Unsafe(*F.getParent());
  Confinement Form = Policy::of(*F.getParent()).Form;
  for (RedirectCall *Marker : Markers)
    lowerRedirect(*Marker, Unsafe, Form);
  return Markers.size();
}

} // namespace stockade
