// Replaces the checks in a loop by one test before it.
//
// The loop is duplicated. If the test passes, a copy without those checks runs,
// and can be vectorised. Otherwise the checked copy runs, so a write is
// reported only when it is about to happen.
//
// The test needs no trip count, which could only be computed by believing
// no-wrap flags. A loop that starts writing inside the region, writes in every
// iteration and moves by less than a page faults on the guard before it leaves.
// Elsewhere, as in a static, the runtime is asked about all that the loop can
// write before its counter meets its end.
//
// Likewise, a loop that reads in every iteration faults in the gap after its
// arena. So only its first step needs a test.

#include "confine/Address.h"
#include "confine/Arithmetic.h"
#include "optimise/Extent.h"
#include "optimise/Passes.h"
#include "optimise/Prune.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace stockade {

/// Bounds strides, lengths and distances. It is far enough below the size of
/// the guard that vectorising and unrolling may reorder many iterations.
static constexpr int64_t Near = 4096;
static constexpr const char *CheckedCopy = "stockade.loop.checked";

namespace {
struct LoopPlan {
  Loop *L;
  /// The addresses that such a pointer must be allowed in the first iteration.
  SmallVector<std::pair<Linear, Trust>, 2> Anchors = {};
  SmallVector<CheckCall *> Covered = {};
  SmallVector<StaysCall *> Steps = {};
};
} // namespace

static bool isNear(std::optional<int64_t> Distance) {
  return Distance && *Distance >= -Near && *Distance <= Near;
}

/// What each iteration adds to \p Address, if that is a constant.
static std::optional<int64_t> strideOf(const Linear &Address, const Loop &L) {
  uint64_t Stride = 0;
  for (auto [Variable, Scale] : Address.Terms) {
    if (L.isLoopInvariant(Variable))
      continue;
    auto *Counter = dyn_cast<PHINode>(Variable);
    if (!Counter || Counter->getParent() != L.getHeader())
      return std::nullopt;
    const DataLayout &Layout = Counter->getDataLayout();
    std::optional<int64_t> Step =
        Linear::of(Counter->getIncomingValueForBlock(L.getLoopLatch()), Layout)
            .distanceFrom(Linear::of(Counter, Layout));
    if (!Step)
      return std::nullopt;
    Stride += Scale * static_cast<uint64_t>(*Step);
  }
  return static_cast<int64_t>(Stride);
}

/// An address that \p I always writes, or null.
static Value *certainTarget(Instruction &I) {
  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    // Storing an undefined value or an empty one becomes no instruction.
    Value *Stored = Store->getValueOperand();
    return isa<UndefValue>(Stored) || Stored->getType()->isAggregateType()
               ? nullptr
               : Store->getPointerOperand();
  }
  auto *Copy = dyn_cast<MemIntrinsic>(&I);
  auto *Length = Copy ? dyn_cast<ConstantInt>(Copy->getLength()) : nullptr;
  return Length && !Length->isZero() ? Copy->getRawDest() : nullptr;
}

static Value *certainAccess(Instruction &I) {
  auto *Load = dyn_cast<LoadInst>(&I);
  return Load ? Load->getPointerOperand() : certainTarget(I);
}

/// What \p AddressOf finds in every completed iteration of \p L.
static SmallVector<Linear>
inEveryIteration(const Loop &L, const DominatorTree &DT,
                 Value *(*AddressOf)(Instruction &)) {
  SmallVector<Linear> Addresses;
  for (BasicBlock *Block : L.blocks()) {
    if (!DT.dominates(Block, L.getLoopLatch()))
      continue;
    for (Instruction &I : *Block)
      if (Value *Target = AddressOf(I))
        Addresses.push_back(Linear::of(Target, I.getDataLayout()));
  }
  return Addresses;
}

static void planCheck(LoopPlan &Plan, CheckCall &Check,
                      ArrayRef<Linear> Stores) {
  auto *Length = dyn_cast<ConstantInt>(Check.length());
  if (!Length || Length->getValue().ugt(Near))
    return;
  Linear Address = Linear::of(Check.address(), Check.getDataLayout());
  auto IsNeighbour = [&](const Linear &Other) {
    return isNear(Address.distanceFrom(Other));
  };
  std::optional<int64_t> Stride = strideOf(Address, *Plan.L);
  if (Address.isInStatic() || !isNear(Stride))
    return;
  if (Stride != 0) {
    const Linear *Store = find_if(Stores, IsNeighbour);
    if (Store == Stores.end())
      return;
    Address = *Store;
  }
  if (none_of(Plan.Anchors, [&](const auto &Anchor) {
        return Anchor.second == Check.trust() && IsNeighbour(Anchor.first);
      }))
    Plan.Anchors.emplace_back(Address, Check.trust());
  Plan.Covered.push_back(&Check);
}

static void planStep(LoopPlan &Plan, StaysCall &Test,
                     ArrayRef<Linear> Accesses) {
  Linear Address = Linear::of(Test.address(), Test.getDataLayout());
  if (isNear(strideOf(Address, *Plan.L)) &&
      strideOf(Linear::of(Test.base(), Test.getDataLayout()), *Plan.L) &&
      any_of(Accesses, [&](const Linear &Accessed) {
        return isNear(Address.distanceFrom(Accessed));
      }))
    Plan.Steps.push_back(&Test);
}

static bool isTest(const Instruction &I) {
  return isa<CheckCall, StaysCall>(I);
}

static bool isCandidate(const Loop &L) {
  size_t Size = 0;
  bool HasChecks = false;
  for (BasicBlock *Block : L.blocks()) {
    Size += Block->size();
    HasChecks |= any_of(*Block, isTest);
  }
  return HasChecks && L.isInnermost() &&
         Size <= Options::get().Limits.LongestLoop && L.isSafeToClone() &&
         !getBooleanLoopAttribute(&L, CheckedCopy);
}

static LoopPlan planLoop(Loop &L, const DominatorTree &DT) {
  LoopPlan Plan{&L};
  SmallVector<Linear> Stores = inEveryIteration(L, DT, certainTarget);
  SmallVector<Linear> Accesses = inEveryIteration(L, DT, certainAccess);
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      if (auto *Check = dyn_cast<CheckCall>(&I))
        planCheck(Plan, *Check, Stores);
      else if (auto *Step = dyn_cast<StaysCall>(&I))
        planStep(Plan, *Step, Accesses);
  return Plan;
}

static Value *firstAddress(IRBuilderBase &B, const Linear &Address,
                           const Loop &L) {
  Value *Sum = B.getInt64(Address.Offset);
  for (auto [Variable, Scale] : Address.Terms) {
    Value *Start = L.isLoopInvariant(Variable)
                       ? Variable
                       : cast<PHINode>(Variable)->getIncomingValueForBlock(
                             L.getLoopPredecessor());
    Start = Start->getType()->isPointerTy()
                ? B.CreatePtrToInt(Start, B.getInt64Ty())
                : B.CreateSExtOrTrunc(Start, B.getInt64Ty());
    Sum = B.CreateAdd(
        Scale == 1 ? Start : B.CreateMul(Start, B.getInt64(Scale)), Sum);
  }
  // The loop may leave before it uses the address, which may then be poison.
  return B.CreateFreeze(Sum);
}

static Value *firstStepStays(IRBuilderBase &B, const StaysCall &Step,
                             const Loop &L) {
  const DataLayout &Layout = Step.getDataLayout();
  Value *Base = Step.base();
  Value *Distance =
      firstAddress(B, Linear::between(Base, Step.address(), Layout), L);
  if (!L.isLoopInvariant(Base))
    Base = B.CreateIntToPtr(firstAddress(B, Linear::of(Base, Layout), L),
                            B.getPtrTy());
  return StaysCall::create(B, Base, B.CreatePtrAdd(Base, Distance));
}

namespace {
/// A loop leaves at the end of the iteration in which these are equal.
struct Countdown {
  Linear Lower, Upper;
  /// By how much each iteration narrows the distance between them.
  uint64_t Step;
};
} // namespace

static std::optional<Countdown> countdownOf(const Loop &L) {
  auto *Branch = dyn_cast<BranchInst>(L.getLoopLatch()->getTerminator());
  auto *Test = Branch && Branch->isConditional()
                   ? dyn_cast<ICmpInst>(Branch->getCondition())
                   : nullptr;
  if (!Test || L.contains(Branch->getSuccessor(!Test->isTrueWhenEqual())))
    return std::nullopt;
  Linear Left = Linear::of(Test->getOperand(0), Test->getDataLayout());
  Linear Right = Linear::of(Test->getOperand(1), Test->getDataLayout());
  std::optional<int64_t> Rise = strideOf(Left, L);
  std::optional<int64_t> Flight = strideOf(Right, L);
  if (!Rise || !Flight || !isNear(Rise) || !isNear(Flight) || Rise == Flight)
    return std::nullopt;
  if (*Rise < *Flight)
    std::swap(Left, Right);
  return Countdown{Left, Right,
                   static_cast<uint64_t>(std::abs(*Rise - *Flight))};
}

/// Goes to \p Checked unless the runtime admits all of the covered writes.
static void askForLoop(IRBuilderBase &B, const LoopPlan &Plan,
                       const Countdown &Until, BasicBlock *Checked) {
  const Loop &L = *Plan.L;
  Value *Distance = B.CreateSub(firstAddress(B, Until.Upper, L),
                                firstAddress(B, Until.Lower, L));
  Value *Steps = B.CreateUDiv(Distance, B.getInt64(Until.Step));
  Value *Meet = B.CreateIsNull(B.CreateURem(Distance, B.getInt64(Until.Step)));
  SmallVector<Extent> Extents;
  for (CheckCall *Check : Plan.Covered) {
    Linear Address = Linear::of(Check->address(), Check->getDataLayout());
    Extents.push_back(Extent::of(
        B, firstAddress(B, Address, L), Steps, strideOf(Address, L).value_or(0),
        cast<ConstantInt>(Check->length())->getZExtValue()));
  }
  continueIf(B, Meet, Checked);
  for (auto [Written, Check] : zip_equal(Extents, Plan.Covered))
    Written.ask(B, Check->site(), Checked);
}

static bool isWorthAsking(const LoopPlan &Plan) {
  constexpr size_t MostQuestions = 4;
  return !Plan.Covered.empty() && Plan.Covered.size() <= MostQuestions &&
         all_of(Plan.Covered,
                [](CheckCall *Check) { return Extent::canAskFor(*Check); });
}

/// Returns the header of a copy of \p L that has the same exits.
static BasicBlock *copyLoop(const Loop &L) {
  ValueToValueMapTy Copies;
  SmallVector<BasicBlock *> Blocks;
  for (BasicBlock *Block : L.blocks()) {
    Blocks.push_back(
        CloneBasicBlock(Block, Copies, ".checked", Block->getParent()));
    Copies[Block] = Blocks.back();
  }
  remapInstructionsInBlocks(Blocks, Copies);

  SmallVector<BasicBlock *> Exits;
  L.getUniqueExitBlocks(Exits);
  for (BasicBlock *Exit : Exits)
    for (PHINode &Result : Exit->phis())
      for (unsigned Index : seq(Result.getNumIncomingValues())) {
        BasicBlock *From = Result.getIncomingBlock(Index);
        if (!L.contains(From))
          continue;
        Value *Original = Result.getIncomingValue(Index);
        Value *Copy = Copies.lookup(Original);
        Result.addIncoming(Copy ? Copy : Original,
                           cast<BasicBlock>(Copies[From]));
      }
  return cast<BasicBlock>(Copies[L.getHeader()]);
}

static void versionLoop(const LoopPlan &Plan, const Module &M) {
  Loop &L = *Plan.L;
  BasicBlock *Before = L.getLoopPreheader();
  BasicBlock *Unchecked = Before->splitBasicBlock(Before->getTerminator());
  Instruction *Entry = Before->getTerminator();
  IRBuilder<> B(Entry);
  Value *Inside = B.getTrue();
  Value *InOwnArenas = B.getTrue();
  for (const auto &[Anchor, Pointer] : Plan.Anchors) {
    Value *First = firstAddress(B, Anchor, L);
    Inside = B.CreateAnd(Region(M, Pointer).contains(B, First), Inside);
    // The gap after an arena stops the loop as the guard does.
    if (Value *Base = baseOfWrite(Anchor))
      InOwnArenas = B.CreateAnd(
          inSameSlot(B, firstAddress(B, Linear{{{Base, 1}}}, L), First),
          InOwnArenas);
  }

  for (StaysCall *Step : Plan.Steps)
    InOwnArenas = B.CreateAnd(firstStepStays(B, *Step, L), InOwnArenas);

  MDNode *Properties = L.getLoopID();
  addStringMetadataToLoop(&L, CheckedCopy, 1);
  L.setLoopAlreadyUnrolled();
  BasicBlock *Copy = copyLoop(L);
  L.setLoopID(Properties);
  Function *F = Before->getParent();
  auto *Checked = BasicBlock::Create(B.getContext(), "checked", F, Copy);
  Copy->replacePhiUsesWith(Unchecked, Checked);
  BranchInst::Create(Copy, Checked);

  auto *Outside = BasicBlock::Create(B.getContext(), "outside", F, Checked);
  B.CreateCondBr(B.CreateAnd(Inside, InOwnArenas), Unchecked, Outside,
                 MDBuilder(B.getContext()).createLikelyBranchWeights());
  Entry->eraseFromParent();
  B.SetInsertPoint(Outside);
  std::optional<Countdown> Until = countdownOf(L);
  if (Until && isWorthAsking(Plan)) {
    continueIf(B, InOwnArenas, Checked);
    askForLoop(B, Plan, *Until, Checked);
    B.CreateBr(Unchecked);
  } else {
    B.CreateBr(Checked);
  }
  for (CheckCall *Check : Plan.Covered)
    Check->eraseFromParent();
  for (StaysCall *Step : Plan.Steps) {
    Step->replaceAllUsesWith(B.getTrue());
    Step->eraseFromParent();
  }
}

/// The checks kept loads and stores in their loops, and LLVM's pipeline does
/// not try again before it vectorises.
static void moveInvariants(Function &F, FunctionAnalysisManager &Analyses) {
  Analyses.invalidate(F, PreservedAnalyses::none());
  createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                  /*UseMemorySSA=*/true)
      .run(F, Analyses);
}

PreservedAnalyses HoistChecksPass::run(Function &F,
                                       FunctionAnalysisManager &Analyses) {
  const Module &M = *F.getParent();
  if (!mayHaveMarkers(M) || F.hasOptSize() || F.hasOptNone() ||
      none_of(instructions(F), isTest))
    return PreservedAnalyses::all();

  pruneChecks(F, Proof::Constants);
  auto &DT = Analyses.getResult<DominatorTreeAnalysis>(F);
  auto &Loops = Analyses.getResult<LoopAnalysis>(F);
  SmallVector<Loop *> Candidates;
  for (Loop *L : Loops.getLoopsInPreorder())
    if (isCandidate(*L))
      Candidates.push_back(L);
  for (Loop *L : Candidates)
    simplifyLoop(L, &DT, &Loops, nullptr, nullptr, nullptr, false);
  for (Loop *L : Candidates)
    formLCSSARecursively(*L, DT, &Loops, nullptr);

  // Copying a loop outdates the analyses, so all plans are made first.
  SmallVector<LoopPlan, 2> Plans;
  for (Loop *L : Candidates)
    if (L->isInnermost() && L->getLoopPreheader() && L->getLoopLatch())
      if (LoopPlan Plan = planLoop(*L, DT);
          !Plan.Covered.empty() || !Plan.Steps.empty())
        Plans.push_back(std::move(Plan));
  for (const LoopPlan &Plan : Plans)
    versionLoop(Plan, M);
  // This also folds the branches on tests that have become true.
  if (!Plans.empty())
    removeUnreachableBlocks(F);
  if (!Plans.empty() && !isSeparatelyCompiled(M))
    moveInvariants(F, Analyses);
  return PreservedAnalyses::none();
}

} // namespace stockade
