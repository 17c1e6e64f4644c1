#include "lower/Bases.h"

#include "support/Markers.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ProfDataUtils.h"

using namespace llvm;

namespace stockade {

Instruction *Bases::before(const Loop &L) const {
  return Dominators[L.getHeader()]->getIDom()->getBlock()->getTerminator();
}

static Value *measureAt(Instruction *Place, Value *Base, Bases::Measure How,
                        Bases::Results &Made) {
  Value *&Result = Made[{Place, Base}];
  if (!Result) {
    IRBuilder<> B(Place);
    // The loop may never use the base, which may then be poison.
    Result = How(B, B.CreateFreeze(Base));
  }
  return Result;
}

Value *Bases::measureInvariant(Value *Base, Instruction &At, Measure How,
                               Results &Made) const {
  Instruction *Place = nullptr;
  for (const Loop *L = Loops.getLoopFor(At.getParent());
       L && Dominators.dominates(Base, before(*L)); L = L->getParentLoop())
    Place = before(*L);
  return Place ? measureAt(Place, Base, How, Made) : nullptr;
}

/// The block with a call that leads to \p Base, if some iterations do without.
BasicBlock *Bases::rareCallBefore(Value *Base, const Loop &L) const {
  if (L.isLoopInvariant(Base))
    return nullptr;
  auto IsCall = [](const Instruction &I) {
    return isa<CallBase>(I) && I.mayWriteToMemory() &&
           !isa<IntrinsicInst, CheckCall>(I);
  };
  SmallVector<BasicBlock *> Latches;
  L.getLoopLatches(Latches);
  for (BasicBlock *Block = cast<Instruction>(Base)->getParent(); Block;
       Block = Block->getSinglePredecessor()) {
    if (all_of(Latches, [&](BasicBlock *Latch) {
          return Dominators.dominates(Block, Latch);
        }))
      break;
    if (any_of(*Block, IsCall))
      return Block;
  }
  return nullptr;
}

static PHINode *asMergeIn(const Loop &L, Value *V) {
  auto *Merge = dyn_cast<PHINode>(V);
  return Merge && L.contains(Merge) ? Merge : nullptr;
}

/// Whether each value that \p L gives \p Base follows one of the \p Calls.
bool Bases::findGrowth(PHINode &Base, const Loop &L,
                       SmallVectorImpl<BasicBlock *> &Calls) const {
  constexpr size_t MostMerges = 32;
  SmallSetVector<PHINode *, 8> Merges;
  Merges.insert(&Base);
  for (size_t Next = 0; Next < Merges.size(); ++Next)
    for (const Use &Side : Merges[Next]->incoming_values()) {
      BasicBlock *From = Merges[Next]->getIncomingBlock(Side);
      // There is no place on an edge at which to measure a terminator's result.
      if (Merges.size() > MostMerges || isa<InvokeInst, CallBrInst>(Side))
        return false;
      if (PHINode *Merge = asMergeIn(L, Side))
        Merges.insert(Merge);
      else if (L.contains(From) && !Calls.emplace_back(rareCallBefore(Side, L)))
        return false;
    }
  return true;
}

/// The back end then keeps the measuring, and its registers, out of the way.
static void markRare(BasicBlock &Block) {
  constexpr uint32_t Usually = 20;
  BasicBlock *Head = Block.getSinglePredecessor();
  auto *Branch = Head ? dyn_cast<BranchInst>(Head->getTerminator()) : nullptr;
  if (!Branch || !Branch->isConditional() || hasBranchWeightMD(*Branch))
    return;
  bool IsFirst = Branch->getSuccessor(0) == &Block;
  setBranchWeights(*Branch, {IsFirst ? 1 : Usually, IsFirst ? Usually : 1},
                   /*IsExpected=*/false);
}

static Value *measureMerged(PHINode &Base, const Loop &L, Bases::Measure How,
                            Bases::Results &Made) {
  if (Value *Known = Made.lookup({&Base, &Base}))
    return Known;
  IRBuilder<> B(&Base);
  PHINode *Result = B.CreatePHI(B.getInt64Ty(), 2, "measured");
  Made[{&Base, &Base}] = Result;
  for (auto [Side, From] : zip_equal(Base.incoming_values(), Base.blocks())) {
    BasicBlock *Where =
        L.contains(From) ? cast<Instruction>(Side)->getParent() : From;
    PHINode *Merge = asMergeIn(L, Side);
    Result->addIncoming(
        Merge ? measureMerged(*Merge, L, How, Made)
              : measureAt(Where->getTerminator(), Side, How, Made),
        From);
  }
  return Result;
}

Value *Bases::measureGrowing(Value *Base, Instruction &At, Measure How,
                             Results &Made) const {
  const Loop *L = Loops.getLoopFor(At.getParent());
  PHINode *Merge = L ? asMergeIn(*L, Base) : nullptr;
  SmallVector<BasicBlock *> Calls;
  if (!Merge || !findGrowth(*Merge, *L, Calls))
    return nullptr;
  for (BasicBlock *Call : Calls)
    markRare(*Call);
  return measureMerged(*Merge, *L, How, Made);
}

} // namespace stockade
