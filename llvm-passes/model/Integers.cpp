#include "model/Integers.h"

#include "marks/Marks.h"
#include "model/Builder.h"
#include "support/Options.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade::model {

static bool isAddress(const Value *Integer) {
  return isa<PtrToIntOperator, PtrToAddrOperator>(Integer) ||
         isMark(*Integer, MarkKind::Address);
}

bool isDistance(const Operator &Difference) {
  return Difference.getOpcode() == Instruction::Sub &&
         isAddress(Difference.getOperand(1));
}

/// Padding and tags, which are too small to lead to another object.
static bool isSmall(const Value *Number, const DataLayout &Layout) {
  constexpr unsigned MostBits = 12;
  return isa<Constant>(Number) ||
         computeKnownBits(Number, Layout).countMaxActiveBits() <= MostBits;
}

/// `black_box` is assembly without instructions.
static bool isBlackBox(const User *Using) {
  const auto *Call = dyn_cast<CallBase>(Using);
  const auto *Assembly =
      Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
  return Assembly && Assembly->getAsmString().empty();
}

namespace {

/// Judges whether an integer is an address plus or minus something. A loop's
/// own values count as such while they are being judged.
class AnchorSearch {
public:
  enum class Offsets : uint8_t { Any, Small };
  explicit AnchorSearch(Offsets Allowed) : Allowed(Allowed) {}

  bool isAnchored(Value *Integer) {
    if (isAddress(Integer) || isa<Constant>(Integer))
      return true;
    auto *Operation = dyn_cast<Instruction>(Integer);
    if (!Operation || Judged.size() > Options::get().Limits.MostSearched)
      return false;
    if (auto [Known, IsNew] = Judged.try_emplace(Integer, true); !IsNew)
      return Known->second;
    bool Result = judge(*Operation);
    return Judged[Integer] = Result;
  }

private:
  bool judge(Instruction &Operation) {
    auto Anchors = [&](unsigned Index) {
      Value *Operand = Operation.getOperand(Index);
      return !isa<Constant>(Operand) && isAnchored(Operand);
    };
    auto IsMoved = [&](unsigned Index) {
      return Anchors(Index) && (Allowed == Offsets::Any ||
                                isSmall(Operation.getOperand(1 - Index),
                                        Operation.getDataLayout()));
    };
    switch (Operation.getOpcode()) {
    case Instruction::PHI:
    case Instruction::Select:
      return all_of(
          drop_begin(Operation.operand_values(), isa<SelectInst>(Operation)),
          [&](Value *Operand) { return isAnchored(Operand); });
    case Instruction::Add:
      return IsMoved(0) || IsMoved(1);
    case Instruction::Or:
    case Instruction::And:
      return Anchors(0) || Anchors(1);
    case Instruction::Sub:
      return !isDistance(cast<Operator>(Operation)) && IsMoved(0);
    default:
      return false;
    }
  }

  Offsets Allowed;
  DenseMap<Value *, bool> Judged;
};

/// Looks for a use of an address other than printing and comparing it.
class EscapeSearch {
public:
  /// Whether the address itself gets away, and whether its distance from
  /// another does. The two are enough to find the object again.
  struct Findings {
    bool Address = false, Distance = false;
    /// It is subtracted from another number, or another from it.
    bool IsMeasured = false;
  };

  Findings search(Value &Integer) {
    Found.Address = escapes({&Integer});
    IsOfDistances = true;
    Found.Distance = escapes(std::exchange(Distances, {}));
    return Found;
  }

private:
  bool escapes(SmallVector<Value *> Starts) {
    Seen.clear();
    bool Escapes = false;
    for (Pending = std::move(Starts); !Pending.empty();) {
      for (Use &U : Pending.pop_back_val()->uses())
        Escapes |= escapesBy(U);
      if (Seen.size() > Options::get().Limits.MostSearched)
        return true;
    }
    return Escapes;
  }

  bool follow(Value *Next) {
    if (Seen.insert(Next).second)
      Pending.push_back(Next);
    return false;
  }

  bool escapesBySubtraction(Use &U, Operator &Difference) {
    Value *Other = Difference.getOperand(1 - U.getOperandNo());
    if (IsOfDistances)
      return follow(&Difference);
    // A negated address, or the padding that aligning this one has added.
    if (isa<Constant>(Other) || Seen.contains(Other))
      return false;
    Found.IsMeasured = true;
    if (U.getOperandNo() == 0 && !isDistance(Difference))
      return follow(&Difference);
    Distances.push_back(&Difference);
    return false;
  }

  bool escapesBy(Use &U) {
    auto *Using = cast<Instruction>(U.getUser());
    const APInt *Mask = nullptr;
    if (isa<ICmpInst, SwitchInst, GetElementPtrInst>(Using) ||
        Using->getOpcode() == Instruction::URem ||
        (match(Using, m_And(m_Value(), m_APInt(Mask))) &&
         Mask->getActiveBits() <= 16))
      return false;
    if (Using->getOpcode() == Instruction::Sub &&
        !match(Using, m_Sub(m_Specific(U.get()), m_Constant())))
      return escapesBySubtraction(U, *cast<Operator>(Using));
    if (isa<IntToPtrInst>(Using))
      return IsOfDistances ||
             !AnchorSearch(AnchorSearch::Offsets::Any).isAnchored(U.get());
    if (isa<BinaryOperator, CastInst, PHINode, SelectInst, FreezeInst,
            ExtractValueInst>(Using) ||
        markOf(*Using) ||
        (isa<IntrinsicInst>(Using) && !Using->mayWriteToMemory()))
      return follow(Using);
    if (auto *Store = dyn_cast<StoreInst>(Using)) {
      auto *Slot = dyn_cast<AllocaInst>(Store->getPointerOperand());
      return !Slot || escapesFrom(*Slot);
    }
    // A distance that is given to `memcpy` is a length.
    if (isa<MemIntrinsic>(Using))
      return !IsOfDistances;
    auto *Call = dyn_cast<CallBase>(Using);
    Function *Callee = Call ? Call->getCalledFunction() : nullptr;
    if (!Callee || Callee->isDeclaration() ||
        U.getOperandNo() >= Callee->arg_size())
      return true;
    return follow(Callee->getArg(U.getOperandNo()));
  }

  bool escapesFrom(AllocaInst &Slot) {
    return any_of(Slot.users(), [&](User *Using) {
      if (isa<LoadInst>(Using))
        return follow(Using);
      if (auto *Store = dyn_cast<StoreInst>(Using))
        return Store->getValueOperand() == &Slot &&
               !storesFormattedValue(*Store);
      return !isa<LifetimeIntrinsic>(Using) && !isBlackBox(Using);
    });
  }

  Findings Found;
  bool IsOfDistances = false;
  SmallVector<Value *> Pending, Distances;
  SmallPtrSet<Value *, 16> Seen;
};

} // namespace

/// The pointer that went into `black_box`, if that is where \p Pointer is from.
static const Value *beforeBlackBox(const Value *Pointer) {
  const auto *Load = dyn_cast<LoadInst>(Pointer);
  const Value *Slot = Load ? Load->getPointerOperand() : nullptr;
  if (!isa_and_nonnull<AllocaInst>(Slot) || none_of(Slot->users(), isBlackBox))
    return Pointer;
  for (const User *Using : Slot->users())
    if (const auto *Store = dyn_cast<StoreInst>(Using);
        Store && Store->getPointerOperand() == Slot)
      return Store->getValueOperand();
  return Pointer;
}

/// Whether \p Mark takes the address of a local that is never read, which is
/// how programs find out how deep the stack is.
static bool isDepthProbe(const CallBase &Mark) {
  const auto *Cast = dyn_cast<CastInst>(Mark.getArgOperand(0));
  const auto *Slot =
      Cast ? dyn_cast<AllocaInst>(beforeBlackBox(Cast->getOperand(0)))
           : nullptr;
  return Slot && all_of(Slot->users(), [](const User *Using) {
           return isa<StoreInst, CastInst, LifetimeIntrinsic>(Using);
         });
}

AddressSurvey::AddressSurvey(Module &M) {
  SmallVector<const Value *> Probes;
  for (Function &Marker : M) {
    std::optional<Mark> What = markOf(Marker);
    if (!What || What->Kind != MarkKind::Address)
      continue;
    for (User *Call : Marker.users()) {
      auto [Address, Distance, IsMeasured] = EscapeSearch().search(*Call);
      if (Address || Distance)
        Exposed.insert(Call);
      KeepsDistances |= Distance || (Address && IsMeasured);
      if (isDepthProbe(*cast<CallBase>(Call)))
        Probes.push_back(Call);
    }
  }
  // Two probes give the depth only if they are on the same stack.
  if (any_of(Probes, [&](const Value *Probe) { return isExposed(*Probe); }))
    Exposed.insert_range(Probes);
}

bool AddressSurvey::hasKnownOrigin(Value *Pointer) const {
  using enum AnchorSearch::Offsets;
  auto *Cast = dyn_cast<IntToPtrInst>(Pointer);
  return isa<Constant>(Pointer) ||
         (Cast && AnchorSearch(KeepsDistances ? Small : Any)
                      .isAnchored(Cast->getOperand(0)));
}

} // namespace stockade::model
