#include "support/Annotations.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace stockade {

static constexpr StringLiteral ClassKind = "stockade.class";
static constexpr StringLiteral ArenaKind = "stockade.arena";
static constexpr StringLiteral PlainKind = "stockade.plain";
/// From the least trusted.
static constexpr std::array<std::pair<Trust, StringLiteral>, 3> CheckedKinds{{
    {Trust::Untrusted, "stockade.checked"},
    {Trust::Suspect, "stockade.suspect"},
    {Trust::Entitled, "stockade.entitled"},
}};
static constexpr StringLiteral TagsKind = "stockade.tags";
static constexpr StringLiteral InRegionKind = "stockade.in_region";
static constexpr StringLiteral VouchedKind = "stockade.vouched";
static constexpr StringLiteral GatedKind = "stockade.gated";

static MDNode *encode(LLVMContext &Ctx, MemoryClass Class) {
  if (Class == MemoryClass::Safe)
    return nullptr;
  return MDNode::get(Ctx, MDString::get(Ctx, abi::nameOf(Class)));
}

/// Without a node, the first member.
template <typename Enumeration>
static Enumeration decode(const MDNode *Node, ArrayRef<const char *> Names) {
  for (auto [Number, Name] : enumerate(Names))
    if (Node && Node->getOperand(0).equalsStr(Name))
      return static_cast<Enumeration>(Number);
  return static_cast<Enumeration>(0);
}

void setClass(Instruction &Object, MemoryClass Class) {
  Object.setMetadata(ClassKind, encode(Object.getContext(), Class));
}

void setClass(GlobalVariable &Object, MemoryClass Class) {
  Object.setMetadata(ClassKind, encode(Object.getContext(), Class));
}

MemoryClass classOf(const Instruction &Object) {
  return decode<MemoryClass>(Object.getMetadata(ClassKind), abi::ClassNames);
}

MemoryClass classOf(const GlobalVariable &Object) {
  return decode<MemoryClass>(Object.getMetadata(ClassKind), abi::ClassNames);
}

void setArena(Instruction &Call, abi::Arena In) {
  LLVMContext &Ctx = Call.getContext();
  if (In != abi::Arena::C)
    Call.setMetadata(ArenaKind,
                     MDNode::get(Ctx, MDString::get(Ctx, abi::nameOf(In))));
}

abi::Arena arenaOf(const Instruction &Call) {
  return decode<abi::Arena>(Call.getMetadata(ArenaKind), abi::ArenaNames);
}

void setPlainData(AllocaInst &Slot) {
  Slot.setMetadata(PlainKind, MDNode::get(Slot.getContext(), {}));
}

bool isPlainData(const AllocaInst &Slot) {
  return Slot.hasMetadata(PlainKind) || Slot.getAlign() < abi::PointerAlignment;
}

void setChecked(Instruction &I, ArrayRef<unsigned> Args, Trust Pointer) {
  StringRef Kind = find_if(CheckedKinds, [&](const auto &Each) {
                     return Each.first == Pointer;
                   })->second;
  const MDNode *Before = I.getMetadata(Kind);
  if (Before && Before->getNumOperands() == 0)
    return;
  SmallSetVector<Metadata *, 4> Listed;
  if (Before && !Args.empty())
    Listed.insert(Before->op_begin(), Before->op_end());
  Type *Int32 = Type::getInt32Ty(I.getContext());
  for (unsigned Arg : Args)
    Listed.insert(ConstantAsMetadata::get(ConstantInt::get(Int32, Arg)));
  I.setMetadata(Kind, MDNode::get(I.getContext(), Listed.getArrayRef()));
}

void clearChecked(Instruction &I) {
  for (StringRef Kind : make_second_range(CheckedKinds))
    I.setMetadata(Kind, nullptr);
  I.setMetadata(InRegionKind, nullptr);
}

Trust trustOf(const Instruction &I) {
  for (auto [Pointer, Kind] : CheckedKinds)
    if (I.hasMetadata(Kind))
      return Pointer;
  return Trust::Trusted;
}

static bool lists(const MDNode *Node, unsigned Arg) {
  return Node &&
         (Node->getNumOperands() == 0 ||
          any_of(Node->operands(), [Arg](const MDOperand &Listed) {
            return mdconst::extract<ConstantInt>(Listed)->equalsInt(Arg);
          }));
}

Trust trustOf(const CallBase &Call, unsigned Arg) {
  for (auto [Pointer, Kind] : CheckedKinds)
    if (lists(Call.getMetadata(Kind), Arg))
      return Pointer;
  return Trust::Trusted;
}

void setAcceptedTags(CallBase &Call, ArrayRef<uint32_t> Tags) {
  LLVMContext &Ctx = Call.getContext();
  Call.setMetadata(TagsKind,
                   MDNode::get(Ctx, ConstantAsMetadata::get(
                                        ConstantDataArray::get(Ctx, Tags))));
}

SmallVector<uint32_t> takeAcceptedTags(CallBase &Call) {
  SmallVector<uint32_t> Tags;
  if (const MDNode *Node = Call.getMetadata(TagsKind)) {
    const auto *List = mdconst::extract<ConstantDataArray>(Node->getOperand(0));
    for (uint64_t Index = 0; Index < List->getNumElements(); ++Index)
      Tags.push_back(List->getElementAsInteger(Index));
    Call.setMetadata(TagsKind, nullptr);
  }
  return Tags;
}

void setAimedAtRegion(Instruction &I) {
  I.setMetadata(InRegionKind, MDNode::get(I.getContext(), {}));
}

bool isAimedAtRegion(const Instruction &I) {
  return I.hasMetadata(InRegionKind);
}

void setVouchedFor(Instruction &I) {
  I.setMetadata(VouchedKind, MDNode::get(I.getContext(), {}));
}

bool isVouchedFor(const Instruction &I) { return I.hasMetadata(VouchedKind); }

void setGated(CallBase &Call) {
  Call.setMetadata(GatedKind, MDNode::get(Call.getContext(), {}));
}

void clearGated(CallBase &Call) { Call.setMetadata(GatedKind, nullptr); }

bool isGated(const CallBase &Call) { return Call.hasMetadata(GatedKind); }

void setCallback(Function &F) { F.addFnAttr(CallbackAttr); }

bool isCallback(const Function &F) { return F.hasFnAttribute(CallbackAttr); }

} // namespace stockade
