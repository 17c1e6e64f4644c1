// Lets one test of an object serve the writes to its fields or elements.
//
// The blocks between the test and those writes are duplicated. If the object is
// in the region, the original runs without their checks: each write then lands
// in the region or faults on its guard. Otherwise the copy runs, which keeps
// every check and rejoins the original where no test is relied on.

#include "confine/Earlier.h"
#include "optimise/Anchor.h"
#include "optimise/Passes.h"
#include "optimise/Prune.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace stockade {

/// No block is copied for a check that runs this many times less often than the
/// test, which spares most landing pads a copy.
static constexpr double Rare = 32;
/// How many instructions may be copied for each test that a call saves.
static constexpr double InstructionsPerSaving = 400;
/// The test of a slice takes as long as this many of a single write.
static constexpr double SliceTestCost = 3;

namespace {
using BlockSet = SmallSetVector<BasicBlock *, 16>;

struct SharedTest {
  Anchor Near;
  /// The test goes before this.
  Instruction *Place;
  SmallVector<CheckCall *> Covered;
  /// The tests that it saves in an average call of the function.
  double Saving = 0;
};

class Planner {
public:
  Planner(const DominatorTree &DT, const BlockFrequencyInfo &Frequencies)
      : DT(DT), Frequencies(Frequencies) {}
  SmallVector<SharedTest> plan(Function &F) const;

private:
  double frequency(const BasicBlock *Block) const {
    return static_cast<double>(Frequencies.getBlockFreq(Block).getFrequency()) /
           static_cast<double>(Frequencies.getEntryFreq().getFrequency());
  }
  SharedTest place(Anchor Near, SmallVector<CheckCall *> Checks) const;

  const DominatorTree &DT;
  const BlockFrequencyInfo &Frequencies;
};
} // namespace

/// The blocks from which a covered check is reached without passing its test.
static BlockSet relyingOn(const SharedTest &Test) {
  BlockSet Blocks;
  Blocks.insert(Test.Place->getParent());
  for (CheckCall *Check : Test.Covered)
    Blocks.insert(Check->getParent());
  for (size_t Next = 1; Next < Blocks.size(); ++Next)
    Blocks.insert_range(predecessors(Blocks[Next]));
  return Blocks;
}

SharedTest Planner::place(Anchor Near, SmallVector<CheckCall *> Checks) const {
  Instruction *Place = Checks.front();
  for (CheckCall *Check : Checks)
    Place = DT.findNearestCommonDominator(Place, Check);
  // An earlier block may run less often, if it is outside a loop.
  for (const DomTreeNode *Above = DT[Place->getParent()]->getIDom();
       Above && Near.isKnownAt(Above->getBlock()->getTerminator(), DT);
       Above = Above->getIDom())
    if (frequency(Above->getBlock()) < frequency(Place->getParent()))
      Place = Above->getBlock()->getTerminator();

  double Cost = frequency(Place->getParent());
  SharedTest Test{Near, Place, Checks};
  erase_if(Test.Covered, [&](CheckCall *Check) {
    return frequency(Check->getParent()) * Rare < Cost;
  });
  // A rare check gains too if its block is copied anyway, as in a loop.
  BlockSet Copied = relyingOn(Test);
  erase_if(Checks, [&](CheckCall *Check) {
    return !Copied.contains(Check->getParent());
  });
  // The checks in one block would have shared a test anyway.
  BlockSet Blocks;
  Cost *= Near.Count ? SliceTestCost : 1;
  double Saving = -Cost;
  for (CheckCall *Check : Checks)
    if (Blocks.insert(Check->getParent()))
      Saving += frequency(Check->getParent());
  bool IsWorthwhile = Saving >= Cost / 2 && Near.isKnownAt(Place, DT);
  return {Near, Place, std::move(Checks), IsWorthwhile ? Saving : 0};
}

SmallVector<SharedTest> Planner::plan(Function &F) const {
  using Key = std::tuple<Value *, Value *, uint64_t, Value *, uint64_t,
                         uint64_t, unsigned>;
  MapVector<Key, std::pair<Anchor, SmallVector<CheckCall *>>> ByAnchor;
  for (CheckCall *Check : collect<CheckCall>(F))
    if (std::optional<Anchor> Near = Anchor::of(*Check, DT)) {
      auto [Object, Mask, Scale, Count, Offset, Size] = *Near;
      auto &[Shared, Checks] =
          ByAnchor[{Object, Mask, Scale, Count, Offset, Size,
                    static_cast<unsigned>(Check->trust())}];
      Shared = *Near;
      Checks.push_back(Check);
    }
  SmallVector<SharedTest> Tests;
  for (auto &[Near, Checks] : make_second_range(ByAnchor))
    if (SharedTest Test = place(Near, std::move(Checks)); Test.Saving > 0)
      Tests.push_back(std::move(Test));
  return Tests;
}

static BlockSet relyingOn(ArrayRef<SharedTest> Tests) {
  BlockSet All;
  for (const SharedTest &Test : Tests)
    All.insert_range(relyingOn(Test));
  return All;
}

/// A colon between braces only modifies an operand, as in `${0:k}`.
static bool mayDefineLabel(StringRef Assembly) {
  while (!Assembly.empty()) {
    auto [Text, Rest] = Assembly.split("${");
    if (Text.contains(':'))
      return true;
    Assembly = Rest.split('}').second;
  }
  return false;
}

static bool canCopy(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (!Call)
    return !isa<IndirectBrInst>(I) && !I.getParent()->hasAddressTaken();
  const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
  return !Call->cannotDuplicate() && !Call->isConvergent() &&
         !isa<CallBrInst>(Call) &&
         !(Assembly && mayDefineLabel(Assembly->getAsmString()));
}

static bool isWorthCopying(ArrayRef<SharedTest> Tests) {
  double Saving = 0;
  for (const SharedTest &Test : Tests)
    Saving += Test.Saving;
  size_t Size = 0;
  for (BasicBlock *Block : relyingOn(Tests)) {
    if (!all_of(*Block, canCopy))
      return false;
    Size += Block->size();
  }
  return !Tests.empty() && Size <= Options::get().Limits.MostCopied &&
         static_cast<double>(Size) <= Saving * InstructionsPerSaving;
}

/// Copies \p Blocks. The copies lead to each other, or back to the rest.
static void copyBlocks(const BlockSet &Blocks, ValueToValueMapTy &Copies) {
  SmallVector<BasicBlock *> Made;
  for (BasicBlock *Block : Blocks) {
    Made.push_back(
        CloneBasicBlock(Block, Copies, ".checked", Block->getParent()));
    Copies[Block] = Made.back();
  }
  remapInstructionsInBlocks(Made, Copies);
  for (auto [Block, Copy] : zip_equal(Blocks, Made))
    for (BasicBlock *Next : successors(Block))
      if (!Blocks.contains(Next))
        for (PHINode &Merge : Next->phis())
          Merge.addIncoming(Merge.getIncomingValueForBlock(Block), Copy);
}

/// Gives each use of \p Original or \p Copy whichever was computed last.
static void mergeDefinitions(Instruction &Original, Instruction &Copy) {
  SmallVector<Use *> Distant;
  for (Instruction *Definition : {&Original, &Copy})
    for (Use &Operand : Definition->uses())
      if (auto *User = cast<Instruction>(Operand.getUser());
          isa<PHINode>(User) || User->getParent() != Definition->getParent())
        Distant.push_back(&Operand);
  if (Distant.empty())
    return;
  SSAUpdater Updater;
  Updater.Initialize(Original.getType(), Original.getName());
  for (Instruction *Definition : {&Original, &Copy})
    Updater.AddAvailableValue(Definition->getParent(), Definition);
  for (Use *Operand : Distant)
    Updater.RewriteUse(*Operand);
}

/// An index under a small mask is also too short to need the test of its step.
static void eraseCovered(ArrayRef<SharedTest> Tests) {
  DominatorTree DT(*Tests.front().Place->getFunction());
  for (const SharedTest &Test : Tests)
    for (CheckCall *Check : Test.Covered) {
      if (Test.Near.Mask)
        takeStepBefore(*Check, Test.Near.Object, DT);
      Check->eraseFromParent();
    }
}

static void shareTests(ArrayRef<SharedTest> Tests, const Module &M) {
  // Each test gets an empty block to branch to, as two may have one place.
  SmallVector<SharedTest> Placed(Tests);
  for (SharedTest &Test : Placed) {
    Instruction *Next = Test.Place;
    BasicBlock *Passed = Next->getParent()->splitBasicBlock(Next);
    Passed->splitBasicBlock(Next);
    Test.Place = Passed->getTerminator();
  }
  BlockSet Blocks = relyingOn(Placed);
  ValueToValueMapTy Copies;
  copyBlocks(Blocks, Copies);
  SmallVector<std::pair<Instruction *, Instruction *>> Twins;
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block)
      if (!I.getType()->isVoidTy())
        Twins.emplace_back(&I, cast<Instruction>(Copies[&I]));

  for (const SharedTest &Test : Placed) {
    BasicBlock *Passed = Test.Place->getParent();
    Instruction *Jump = Passed->getSinglePredecessor()->getTerminator();
    IRBuilder<> B(Jump);
    const CheckCall &First = *Test.Covered.front();
    auto *Checked = cast<BasicBlock>(Copies[Passed]);
    bool Asks = Test.Near.Count && Extent::canAskFor(First);
    BasicBlock *Outside = Asks ? BasicBlock::Create(B.getContext(), "outside",
                                                    Passed->getParent())
                               : Checked;
    B.CreateCondBr(Test.Near.test(B, Region(M, First.trust())), Passed, Outside,
                   MDBuilder(B.getContext()).createLikelyBranchWeights());
    if (Asks) {
      B.SetInsertPoint(Outside);
      Test.Near.extent(B).ask(B, First.site(), Checked);
      B.CreateBr(Passed);
    }
    Jump->eraseFromParent();
  }
  for (auto [Original, Copy] : Twins)
    mergeDefinitions(*Original, *Copy);
  eraseCovered(Placed);
}

PreservedAnalyses ShareTestsPass::run(Function &F,
                                      FunctionAnalysisManager &Analyses) {
  if (F.hasOptSize() || F.hasOptNone() || F.callsFunctionThatReturnsTwice() ||
      collect<CheckCall>(F).empty())
    return PreservedAnalyses::all();

  removeUnreachableBlocks(F);
  pruneChecks(F, Proof::Ranges);
  gatherAllocas(F);
  Analyses.invalidate(F, PreservedAnalyses::none());
  auto &DT = Analyses.getResult<DominatorTreeAnalysis>(F);
  for (CheckCall *Check : collect<CheckCall>(F))
    if (isInsideArray(*Check, DT))
      Check->eraseFromParent();
  SmallVector<SharedTest> Tests =
      Planner(DT, Analyses.getResult<BlockFrequencyAnalysis>(F)).plan(F);
  if (!isWorthCopying(Tests))
    erase_if(Tests, [](const SharedTest &Test) { return Test.Near.Count; });
  if (isWorthCopying(Tests))
    shareTests(Tests, *F.getParent());
  return PreservedAnalyses::none();
}

} // namespace stockade
