#include "marks/Marks.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

static void expand(CallBase &Call, Mark What) {
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Operands(Call.args());
  SmallVector<MarkedPosition> Positions = positionsOf(Call);
  Value *Null = ConstantPointerNull::get(Builder.getPtrTy());
  // A second name is that of a coroutine's variable, which holds the pointers.
  auto [Crate, Variable] = What.Crate.split('.');
  if (isAboutPointee(What.Kind))
    Operands[0] =
        Variable.empty()
            ? cast<Value>(Builder.CreateLoad(Builder.getPtrTy(), Operands[0]))
            : createMark(Builder, {MarkKind::Saved, Variable}, Null);

  if (What.Kind == MarkKind::Recast)
    createMark(Builder, What, Null);
  else if (isAboutPointee(What.Kind))
    createMark(Builder, {What.Kind, Crate}, Operands);
  else if (!fitsInPlace(Positions))
    createMark(Builder, {MarkKind::Contents, Crate}, Operands);
  else
    markInPlace(Builder, What, Operands[0], Positions);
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
  return !match(Assumed, m_ICmp(m_Value(), m_Zero())) &&
         !isa<Constant>(Assumed);
}

PreservedAnalyses ExpandMarksPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &Callee : make_early_inc_range(M)) {
    if (Callee.getIntrinsicID() == Intrinsic::assume)
      for (User *Call : make_early_inc_range(Callee.users()))
        if (mayBoundIndex(cast<AssumeInst>(Call)->getArgOperand(0)))
          cast<AssumeInst>(Call)->eraseFromParent();

    StringRef Name = Callee.getName();
    std::optional<Mark> What =
        Name.consume_front("stockade.mark.") ? parseMark(Name) : std::nullopt;
    if (!What)
      continue;
    for (User *Call : make_early_inc_range(Callee.users()))
      expand(*cast<CallBase>(Call), *What);
    Callee.eraseFromParent();
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
