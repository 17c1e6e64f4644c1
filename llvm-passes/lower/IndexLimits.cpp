#include "lower/IndexLimits.h"

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Arithmetic.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

Instruction *IndexLimits::before(const Loop &L) const {
  return Dominators[L.getHeader()]->getIDom()->getBlock()->getTerminator();
}

/// Just before the outermost loop round \p Check that does not change \p Base.
Instruction *IndexLimits::beforeLoops(Value *Base, CheckCall &Check) const {
  Instruction *Place = nullptr;
  for (const Loop *L = Loops.getLoopFor(Check.getParent());
       L && Dominators.dominates(Base, before(*L)); L = L->getParentLoop())
    Place = before(*L);
  return Place;
}

/// The one address from which \p L loads \p Base, on every path. Null if there
/// are several, or if the loop itself is seen to change what is there.
static Value *homeOf(Value *Base, const Loop &L) {
  constexpr size_t MostVisited = 32;
  SmallSetVector<Value *, 8> Visited;
  Visited.insert(Base);
  Value *Home = nullptr;
  for (size_t Next = 0; Next < Visited.size(); ++Next) {
    Value *Source = Visited[Next];
    if (Next == MostVisited)
      return nullptr;
    if (L.isLoopInvariant(Source))
      continue;
    if (auto *Merge = dyn_cast<PHINode>(Source)) {
      // A small vector goes back and forth between its own storage and a block.
      if (Merge->getParent() != L.getHeader() &&
          any_of(Merge->incoming_values(),
                 [&](Value *Side) { return L.isLoopInvariant(Side); }))
        return nullptr;
      Visited.insert_range(Merge->incoming_values());
      continue;
    }
    Value *From = nullptr;
    if (!match(Source, m_Load(m_Value(From))) || !L.isLoopInvariant(From) ||
        (Home && Home != From))
      return nullptr;
    Home = From;
  }
  auto Changes = [&](User *Using) {
    auto *Store = dyn_cast<StoreInst>(Using);
    return Store && Store->getPointerOperand() == Home && L.contains(Store);
  };
  return Home && none_of(Home->users(), Changes) ? Home : nullptr;
}

AllocaInst *IndexLimits::knownBase(Value *Base, uint64_t Scale,
                                   CheckCall &Check) {
  const Loop *L = Loops.getLoopFor(Check.getParent());
  Value *Home = L ? homeOf(Base, *L) : nullptr;
  if (!Home)
    return nullptr;
  Instruction *Place = before(*L->getOutermostLoop());
  AllocaInst *&Known =
      KnownBases[{Place, Home, Scale, static_cast<unsigned>(Check.trust())}];
  if (!Known) {
    IRBuilder<> B(&Check.getFunction()->front().front());
    Known = B.CreateAlloca(B.getInt64Ty(), nullptr, "known");
    B.SetInsertPoint(Place);
    B.CreateStore(loadSetting(B, abi::symbol::RegionBase), Known);
  }
  return Known;
}

static Value *asNumber(IRBuilderBase &B, Value *Base) {
  // The loop may never use the base, which may then be poison.
  return B.CreatePtrToInt(B.CreateFreeze(Base), B.getInt64Ty());
}

void IndexTest::emitFailure(IRBuilderBase &B, CheckCall &Check) const {
  // If only the write needs the address, it can add the index by itself.
  Value *Address = Check.address();
  if (auto *Offset = dyn_cast<GetElementPtrInst>(Address))
    Check.replaceUsesOfWith(Offset, B.Insert(Offset->clone()));
  if (Step)
    testArena(B, Step->Base,
              Step->Address == Address ? Check.address() : Step->Address,
              Step->Site);
  if (!Known)
    return;
  Value *Number = asNumber(B, Base);
  Value *HasRoom =
      Region(*Check.getModule(), Check.trust()).hasRoom(B, Number, Room);
  B.CreateStore(
      B.CreateSelect(HasRoom, Number, loadSetting(B, abi::symbol::RegionBase)),
      Known);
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

  Instruction *Place = beforeLoops(Base, Check);
  AllocaInst *Known = Place ? nullptr : knownBase(Base, Index->Scale, Check);
  if (!Place && !Known)
    return std::nullopt;

  uint64_t Most = longestShortIndex(Index->Scale);
  IndexTest Test{nullptr, takeStepBefore(Check, Base, Dominators), Base,
                 Most * Index->Scale, Known};
  IRBuilder<> B(&Check);
  if (Known) {
    Value *IsKnown =
        B.CreateICmpEQ(asNumber(B, Base), B.CreateLoad(B.getInt64Ty(), Known));
    Test.Passes = B.CreateAnd(
        IsKnown, B.CreateICmpULT(Index->Variable, B.getInt64(Most)));
    return Test;
  }
  Value *&Limit =
      Limits[{Place, Base, Index->Scale, static_cast<unsigned>(Check.trust())}];
  if (!Limit) {
    IRBuilder<> Ahead(Place);
    Value *HasRoom = Region(*Check.getModule(), Check.trust())
                         .hasRoom(Ahead, asNumber(Ahead, Base), Test.Room);
    Limit =
        Ahead.CreateSelect(HasRoom, B.getInt64(Most), B.getInt64(0), "limit");
  }
  Test.Passes = B.CreateICmpULT(Index->Variable, Limit);
  return Test;
}

} // namespace stockade
