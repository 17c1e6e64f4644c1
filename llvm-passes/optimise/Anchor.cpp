#include "optimise/Anchor.h"

#include "abi/Abi.h"
#include "confine/Address.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

/// Bounds an index, an offset and a length, so that their sum stays within the
/// guard.
static constexpr int64_t Reach = abi::GuardSize / 4;

/// The pointer and offset that \p Merge has on every path, if there are such.
/// The optimiser leaves many phis of one field's address.
static std::optional<Linear> commonValue(PHINode &Merge) {
  constexpr size_t MaxMerges = 32;
  SmallMapVector<PHINode *, uint64_t, 8> Offsets;
  Offsets[&Merge] = 0;
  std::optional<Linear> Common;
  for (size_t Next = 0; Next < Offsets.size(); ++Next) {
    auto [Phi, Offset] = Offsets.begin()[Next];
    for (Value *Incoming : Phi->incoming_values()) {
      Linear Address = Linear::of(Incoming, Merge.getDataLayout());
      Address.Offset += Offset;
      if (Address.Terms.size() != 1 || !Address.root() || Next > MaxMerges)
        return std::nullopt;
      if (auto *Inner = dyn_cast<PHINode>(Address.root())) {
        if (Offsets.try_emplace(Inner, Address.Offset).first->second !=
            Address.Offset)
          return std::nullopt;
      } else if (!Common) {
        Common = Address;
      } else if (Address.distanceFrom(*Common) != 0) {
        return std::nullopt;
      }
    }
  }
  return Common;
}

/// The operand of an `and` that is known first, and so is least likely to
/// change in a loop. The result cannot exceed either.
static Value *maskOf(Value *Index, const DominatorTree &DT) {
  Value *Left = nullptr;
  Value *Right = nullptr;
  if (!Index->getType()->isIntegerTy(64) ||
      !match(Index, m_ZExtOrSelf(m_And(m_Value(Left), m_Value(Right)))))
    return nullptr;
  auto *Later = dyn_cast<Instruction>(Right);
  return Later && DT.dominates(Left, Later) ? Left : Right;
}

static std::optional<Anchor> tableOf(Linear::Term Start, Linear::Term Index,
                                     const DominatorTree &DT) {
  Value *Mask = maskOf(Index.Variable, DT);
  if (!Mask || Start.Scale != 1 || Index.Scale == 0 || Index.Scale > Reach)
    return std::nullopt;
  // Aligning an index down also takes an `and`.
  if (auto *Known = dyn_cast<ConstantInt>(Mask);
      Known && Known->getValue().ugt(Reach / Index.Scale))
    return std::nullopt;
  Type *Ty = Start.Variable->getType();
  if (!Ty->isPointerTy() && !Ty->isIntegerTy(64))
    return std::nullopt;
  return Anchor{Start.Variable, Mask, Index.Scale};
}

std::optional<Anchor> Anchor::of(const CheckCall &Check,
                                 const DominatorTree &DT) {
  auto *Length = dyn_cast<ConstantInt>(Check.length());
  if (!Length || Length->getValue().ugt(Reach))
    return std::nullopt;
  Linear Address = Linear::of(Check.address(), Check.getDataLayout());
  if (Value *Number = nullptr;
      match(Check.address(), m_IntToPtr(m_Value(Number))))
    if (Linear Sum = Linear::of(Number, Check.getDataLayout());
        Sum.Terms.size() == 2)
      Address = Sum;

  std::optional<Anchor> Found;
  if (Address.Terms.size() == 2) {
    Found = tableOf(Address.Terms[0], Address.Terms[1], DT);
    if (!Found)
      Found = tableOf(Address.Terms[1], Address.Terms[0], DT);
  } else if (Address.Terms.size() == 1 && Address.root()) {
    Found = Anchor{Address.root()};
    if (auto *Merge = dyn_cast<PHINode>(Address.root()))
      if (std::optional<Linear> Common = commonValue(*Merge);
          Common && DT.dominates(Common->root(), Merge)) {
        Found = Anchor{Common->root()};
        Address.Offset += Common->Offset;
      }
  }
  auto Offset = static_cast<int64_t>(Address.Offset);
  // Statics and thread-locals are never in the region.
  if (!Found || isa<Constant, IntrinsicInst>(Found->Object) ||
      Offset < -Reach || Offset > Reach)
    return std::nullopt;
  return Found;
}

bool Anchor::isKnownAt(const Instruction *Place,
                       const DominatorTree &DT) const {
  return DT.dominates(Object, Place) && (!Mask || DT.dominates(Mask, Place));
}

Value *Anchor::test(IRBuilderBase &B, const Region &Unsafe) const {
  // No write may follow, and these may then be poison.
  Value *Inside = Unsafe.contains(B, B.CreateFreeze(Object));
  if (!Mask)
    return Inside;
  Value *Most = B.CreateZExt(B.CreateFreeze(Mask), B.getInt64Ty());
  return B.CreateAnd(Inside, B.CreateICmpULE(Most, B.getInt64(Reach / Scale)));
}

} // namespace stockade
