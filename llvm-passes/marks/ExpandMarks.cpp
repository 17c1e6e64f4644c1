#include "marks/Marks.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

static void expand(CallBase &Call, StringRef Kind, StringRef Crate) {
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Operands(Call.args());
  SmallVector<MarkedPosition> Positions = positionsOf(Call);
  if (Kind == "contents")
    Operands[0] = Builder.CreateLoad(Builder.getPtrTy(), Operands[0]);
  if (Kind == "contents" || !fitsInPlace(Positions)) {
    createMark(Builder, {MarkKind::Contents, Crate}, Operands);
  } else {
    MarkKind Each = StringSwitch<MarkKind>(Kind)
                        .Case("foreign", MarkKind::Foreign)
                        .Case("address", MarkKind::Address)
                        .Case("from_address", MarkKind::FromAddress)
                        .Default(MarkKind::Untrusted);
    markInPlace(Builder, {Each, Crate}, Operands[0], Positions);
  }
  Call.eraseFromParent();
}

/// Whether \p Assumed could let the optimiser delete a bounds check. An
/// out-of-range `get_unchecked` would otherwise vouch for its index in the safe
/// code around it. What std assumes of pointers and of lengths near
/// `isize::MAX` can vouch for no index.
static bool mayBoundIndex(Value *Assumed) {
  constexpr unsigned BitsOfAnyAddress = 47;
  const APInt *Bound = nullptr;
  if (match(Assumed, m_ICmp(m_Value(), m_APInt(Bound))))
    return Bound->getActiveBits() <= BitsOfAnyAddress;
  return !match(Assumed, m_ICmp(m_Value(), m_Zero())) && !isa<Constant>(Assumed);
}

PreservedAnalyses ExpandMarksPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &Callee : make_early_inc_range(M)) {
    if (Callee.getIntrinsicID() == Intrinsic::assume)
      for (User *Call : make_early_inc_range(Callee.users()))
        if (mayBoundIndex(cast<AssumeInst>(Call)->getArgOperand(0)))
          cast<AssumeInst>(Call)->eraseFromParent();

    StringRef Name = Callee.getName();
    if (!Name.consume_front("stockade.mark."))
      continue;
    auto [Kind, Crate] = Name.split('.');
    for (User *Call : make_early_inc_range(Callee.users()))
      expand(*cast<CallBase>(Call), Kind, Crate);
    Callee.eraseFromParent();
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
