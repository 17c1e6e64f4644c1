#include "lower/IndexLimits.h"

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Arithmetic.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

/// Just before the outermost loop round \p Check that does not change \p Base.
Instruction *IndexLimits::beforeLoops(Value *Base, CheckCall &Check) const {
  Instruction *Place = nullptr;
  for (const Loop *L = Loops.getLoopFor(Check.getParent()); L;
       L = L->getParentLoop()) {
    Instruction *Entry =
        Dominators[L->getHeader()]->getIDom()->getBlock()->getTerminator();
    if (!Dominators.dominates(Base, Entry))
      break;
    Place = Entry;
  }
  return Place;
}

Value *IndexLimits::test(CheckCall &Check) {
  const DataLayout &Layout = Check.getDataLayout();
  Linear Address = Linear::of(Check.address(), Layout);
  Value *Base = Address.root();
  if (!Options::get().HasArenas || !Base || Address.isInStatic())
    return nullptr;
  std::optional<Linear::Term> Index =
      soleIndex(Base, Check.address(), Layout, abi::GuardSize / 4);
  Instruction *Place = beforeLoops(Base, Check);
  if (!Index || !Place || Index->Scale > abi::GuardSize ||
      match(Index->Variable, m_Neg(m_Value())))
    return nullptr;

  Value *&Limit =
      Limits[{Place, Base, Index->Scale, static_cast<unsigned>(Check.trust())}];
  IRBuilder<> B(Place);
  if (!Limit) {
    uint64_t Most = longestShortIndex(Index->Scale);
    // The loop may never use the base, which may then be poison.
    Value *HasRoom = Region(*Check.getModule(), Check.trust())
                         .hasRoom(B, B.CreateFreeze(Base), Most * Index->Scale);
    Limit = B.CreateSelect(HasRoom, B.getInt64(Most), B.getInt64(0), "limit");
  }
  B.SetInsertPoint(&Check);
  return B.CreateICmpULT(Index->Variable, Limit);
}

} // namespace stockade
