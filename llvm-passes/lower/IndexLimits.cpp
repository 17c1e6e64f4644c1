#include "lower/IndexLimits.h"

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Arithmetic.h"
#include "support/Emit.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

static bool isLocalInRegion(const Value &Base) {
  return isa<AllocaInst>(Base) && any_of(Base.users(), [](const User *Using) {
           const auto *Tag = dyn_cast<SlotTag>(Using);
           return Tag && Tag->mirror() != Mirror::Held;
         });
}

Value *IndexLimits::limitFor(CheckCall &Check, Value *Base, uint64_t Stride) {
  auto Choose = [&](IRBuilderBase &B, Value *Start) {
    uint64_t Most = longestShortIndex(Stride);
    Value *HasRoom = Region(*Check.getModule(), Check.trust())
                         .hasRoom(B, Start, Most * Stride);
    return B.CreateSelect(HasRoom, B.getInt64(Most), B.getInt64(0), "limit");
  };
  Bases::Results &Made = Limits[{Stride, static_cast<unsigned>(Check.trust())}];
  if (Value *Limit = InLoops.measureInvariant(Base, Check, Choose, Made))
    return Limit;
  if (isLocalInRegion(*Base))
    return ConstantInt::get(Check.length()->getType(),
                            abi::GuardSize / 4 / Stride);
  return InLoops.measureGrowing(Base, Check, Choose, Made);
}

void IndexTest::emitFailure(IRBuilderBase &B, CheckCall &Check) const {
  Value *Address = Check.address();
  Check.replaceUsesOfWith(Address, recompute(B, Address));
  if (Step)
    testArena(B, Step->Base,
              Step->Address == Address ? Check.address() : Step->Address,
              Step->Site);
}

std::optional<IndexTest> IndexLimits::test(CheckCall &Check) {
  const DataLayout &Layout = Check.getDataLayout();
  Linear Address = Linear::of(Check.address(), Layout);
  Value *Base = Address.root();
  if (!Options::get().HasArenas || !Base || Address.isInStatic())
    return std::nullopt;
  std::optional<Linear::Term> Index =
      soleIndex(Base, Check.address(), Layout, abi::GuardSize / 4);
  if (!Index || Index->Scale > abi::GuardSize ||
      match(Index->Variable, m_Neg(m_Value())))
    return std::nullopt;
  Value *Limit = limitFor(Check, Base, Index->Scale);
  if (!Limit)
    return std::nullopt;
  std::optional<TakenStep> Step =
      takeStepBefore(Check, Base, InLoops.dominators());
  return IndexTest{IRBuilder<>(&Check).CreateICmpULT(Index->Variable, Limit),
                   Step};
}

} // namespace stockade
