#include "optimise/Anchor.h"

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Earlier.h"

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

static Value *boundIn(Value *Index, const Instruction &Write,
                      const DominatorTree &DT) {
  for (auto [Holds, Bound] : shownByBranches(*Index, Write, DT)) {
    if (Holds == ICmpInst::ICMP_ULT)
      return Bound;
    // LLVM writes `>= 8` as `> 7`.
    if (auto *Last = dyn_cast<ConstantInt>(Bound);
        Holds == ICmpInst::ICMP_ULE && Last && !Last->isMinusOne())
      return ConstantInt::get(Last->getType(), Last->getValue() + 1);
  }
  return nullptr;
}

/// A number that a branch on every path to \p Write has put \p Index below. It
/// may be narrower than a word.
static Value *boundOf(Value *Index, const Instruction &Write,
                      const DominatorTree &DT) {
  // An index that is itself narrow is extended by its sign.
  if (!Index->getType()->isIntegerTy(64))
    return nullptr;
  Value *Bound = boundIn(Index, Write, DT);
  auto *Widening = dyn_cast<ZExtInst>(Index);
  return !Bound && Widening ? boundIn(Widening->getOperand(0), Write, DT)
                            : Bound;
}

static std::optional<Anchor> sliceOf(const Linear &Address, uint64_t Size,
                                     const CheckCall &Check,
                                     const DominatorTree &DT) {
  Value *Start = Address.root();
  if (!Start || Address.isInStatic())
    return std::nullopt;
  Linear::Term Index = Address.Terms[1];
  Value *Count = boundOf(Index.Variable, Check, DT);
  if (!Count || Index.Scale == 0 || Index.Scale > Reach)
    return std::nullopt;
  return Anchor{Start, nullptr, Index.Scale, Count, Address.Offset, Size};
}

bool isInsideArray(const CheckCall &Check, const DominatorTree &DT) {
  auto *Length = dyn_cast<ConstantInt>(Check.length());
  Linear Address = Linear::of(Check.address(), Check.getDataLayout());
  if (!Length || Address.Terms.size() != 2 || !Address.isInStatic())
    return false;
  auto [Index, Scale] = Address.Terms[1];
  auto *Count = dyn_cast_or_null<ConstantInt>(boundOf(Index, Check, DT));
  std::optional<uint64_t> Size =
      writableSize(Address.root(), Check.getDataLayout());
  if (!Count || !Size)
    return false;
  uint64_t Last =
      SaturatingMultiplyAdd(Count->getZExtValue() - 1, Scale, Address.Offset);
  return SaturatingAdd(Last, Length->getZExtValue()) <= *Size;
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
    if (!Found)
      Found = sliceOf(Address, Length->getZExtValue(), Check, DT);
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
  return all_of(std::array{Object, Mask, Count}, [&](const Value *Needed) {
    return !Needed || DT.dominates(Needed, Place);
  });
}

Extent Anchor::extent(IRBuilderBase &B) const {
  Value *Start = B.CreatePtrToInt(B.CreateFreeze(Object), B.getInt64Ty());
  Value *Elements = B.CreateZExt(B.CreateFreeze(Count), B.getInt64Ty());
  return Extent::of(B, B.CreateAdd(Start, B.getInt64(Offset)),
                    B.CreateSub(Elements, B.getInt64(1)),
                    static_cast<int64_t>(Scale), Size);
}

Value *Anchor::test(IRBuilderBase &B, const Region &Unsafe) const {
  if (Count) {
    Extent All = extent(B);
    return B.CreateAnd(All.IsValid, Unsafe.contains(B, All.Start, All.Length));
  }
  // No write may follow, and these may then be poison.
  Value *Inside = Unsafe.contains(B, B.CreateFreeze(Object));
  if (!Mask)
    return Inside;
  Value *Most = B.CreateZExt(B.CreateFreeze(Mask), B.getInt64Ty());
  return B.CreateAnd(Inside, B.CreateICmpULE(Most, B.getInt64(Reach / Scale)));
}

} // namespace stockade
