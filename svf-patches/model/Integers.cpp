// FunctionBuilder: casts between pointers and integers. The model follows an
// address through nearby arithmetic. One that goes further is exposed, and a
// pointer made from an integer of unknown origin may be to any exposed object.

#include "marks/Marks.h"
#include "model/Builder.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade::model {

/// A search of more values than this gives the cautious answer.
static constexpr size_t MostValuesSearched = 500;

static bool isAddress(const Value *Integer) {
  return isa<PtrToIntOperator, PtrToAddrOperator>(Integer) ||
         isMark(*Integer, MarkKind::Address);
}

bool isDistance(const Operator &Difference) {
  return Difference.getOpcode() == Instruction::Sub &&
         isAddress(Difference.getOperand(1));
}

/// Whether \p Integer is an address plus or minus something. A loop's own
/// values count as such while they are being judged.
static bool isAnchored(Value *Integer, DenseMap<Value *, bool> &Judged) {
  if (isAddress(Integer) || isa<Constant>(Integer))
    return true;
  auto *Operation = dyn_cast<Instruction>(Integer);
  if (!Operation || Judged.size() > MostValuesSearched)
    return false;
  if (auto [Known, IsNew] = Judged.try_emplace(Integer, true); !IsNew)
    return Known->second;
  auto Anchored = [&](Value *Operand) { return isAnchored(Operand, Judged); };
  auto Anchors = [&](unsigned Index) {
    Value *Operand = Operation->getOperand(Index);
    return !isa<Constant>(Operand) && Anchored(Operand);
  };
  bool Result = false;
  switch (Operation->getOpcode()) {
  case Instruction::PHI:
  case Instruction::Select:
    Result = all_of(
        drop_begin(Operation->operand_values(), isa<SelectInst>(Operation)),
        Anchored);
    break;
  case Instruction::Add:
  case Instruction::Or:
  case Instruction::And:
    Result = Anchors(0) || Anchors(1);
    break;
  case Instruction::Sub:
    Result = !isDistance(*cast<Operator>(Operation)) && Anchors(0);
    break;
  default:
    break;
  }
  return Judged[Integer] = Result;
}

bool FunctionBuilder::hasKnownOrigin(Value *Pointer) {
  auto *Cast = dyn_cast<IntToPtrInst>(Pointer);
  DenseMap<Value *, bool> Judged;
  return isa<Constant>(Pointer) ||
         (Cast && isAnchored(Cast->getOperand(0), Judged));
}

namespace {

/// Looks for a use of an address other than printing and comparing it.
class EscapeSearch {
public:
  bool escapes(Value &Integer) {
    Pending.push_back(&Integer);
    while (!Pending.empty())
      if (any_of(Pending.pop_back_val()->uses(),
                 [&](Use &U) { return escapesBy(U); }) ||
          Seen.size() > MostValuesSearched)
        return true;
    return false;
  }

private:
  bool follow(Value *Next) {
    if (Seen.insert(Next).second)
      Pending.push_back(Next);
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
    // Subtracting an address leaves a distance or a negated address, not one.
    if (Using->getOpcode() == Instruction::Sub &&
        (U.getOperandNo() == 1 || isDistance(*cast<Operator>(Using)) ||
         Seen.contains(Using->getOperand(1))))
      return false;
    if (isa<IntToPtrInst>(Using)) {
      DenseMap<Value *, bool> Judged;
      return !isAnchored(U.get(), Judged);
    }
    if (isa<BinaryOperator, CastInst, PHINode, SelectInst, FreezeInst,
            ExtractValueInst>(Using) ||
        markOf(*Using) ||
        (isa<IntrinsicInst>(Using) && !Using->mayWriteToMemory()))
      return follow(Using);
    if (auto *Store = dyn_cast<StoreInst>(Using)) {
      auto *Slot = dyn_cast<AllocaInst>(Store->getPointerOperand());
      return !Slot || escapesFrom(*Slot);
    }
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
      // `black_box` is assembly without instructions.
      auto *Call = dyn_cast<CallBase>(Using);
      auto *Assembly =
          Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr;
      return !isa<LifetimeIntrinsic>(Using) &&
             !(Assembly && Assembly->getAsmString().empty());
    });
  }

  SmallVector<Value *> Pending;
  SmallPtrSet<Value *, 16> Seen;
};

} // namespace

bool FunctionBuilder::addressEscapes(Value &Integer) {
  return EscapeSearch().escapes(Integer);
}

} // namespace stockade::model
