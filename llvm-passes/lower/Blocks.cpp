// abi/src/blocks.rs explains the table and its arithmetic.

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Earlier.h"
#include "lower/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

static constexpr uint64_t EntrySize = abi::BlockTableSize / abi::BlockEntries;

/// The optimiser may test a dangling pointer early, while another thread
/// changes its entry.
static Value *loadWord(IRBuilderBase &B, Value *Base, Value *Offset) {
  LoadInst *Load = B.CreateAlignedLoad(B.getInt64Ty(),
                                       B.CreatePtrAdd(Base, Offset), Align(8));
  Load->setAtomic(AtomicOrdering::Unordered);
  return Load;
}

static Value *entryOf(IRBuilderBase &B, Value *Address) {
  Value *Table =
      B.CreateIntToPtr(loadSetting(B, abi::symbol::BlockTable), B.getPtrTy());
  Value *Index =
      B.CreateAnd(B.CreateLShr(Address, abi::SliceBits), abi::BlockEntries - 1);
  return B.CreatePtrAdd(Table, B.CreateMul(Index, B.getInt64(EntrySize)));
}

/// The branch that follows \p Test, if that is its only use.
static BranchInst *branchOn(FitsCall &Test) {
  auto *Branch = dyn_cast<BranchInst>(Test.getNextNode());
  return Branch && Test.hasOneUse() && Test.user_back() == Branch ? Branch
                                                                  : nullptr;
}

/// Each way to fail is a branch of its own, which needs no register.
static Value *fitsBlock(FitsCall &Test) {
  IRBuilder<> B(&Test);
  Value *Length = B.CreateFreeze(Test.length());
  Value *Address =
      B.CreateFreeze(B.CreatePtrToInt(Test.address(), B.getInt64Ty()));
  Value *Entry = entryOf(B, Address);
  Value *Scale = loadWord(B, Entry, B.getInt64(0));
  Value *Position =
      B.CreateAdd(B.CreateMul(Address, Scale),
                  loadWord(B, Entry, B.getInt64(sizeof(uint64_t))));
  Value *Rest = B.CreateBinaryIntrinsic(
      Intrinsic::umul_with_overflow, B.CreateSub(Length, B.getInt64(1)), Scale);
  Value *Whole = B.CreateExtractValue(Rest, 0);

  BasicBlock *Head = Test.getParent();
  BasicBlock *Done = Head->splitBasicBlock(&Test, "fitted");
  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(B.getContext(), Name, Head->getParent(), Done);
  };
  BasicBlock *Sum = NewBlock("sum"), *Beyond = NewBlock("beyond"),
             *Ask = NewBlock("ask");
  MDNode *Rarely = MDBuilder(B.getContext()).createUnlikelyBranchWeights();
  Head->getTerminator()->eraseFromParent();
  B.SetInsertPoint(Head);
  B.CreateCondBr(B.CreateExtractValue(Rest, 1), Beyond, Sum, Rarely);
  B.SetInsertPoint(Sum);
  Value *Last =
      B.CreateBinaryIntrinsic(Intrinsic::uadd_with_overflow, Whole, Position);
  B.CreateCondBr(B.CreateExtractValue(Last, 1), Beyond, Done, Rarely);
  B.SetInsertPoint(Beyond);
  B.CreateCondBr(B.CreateIsNull(Length), Done, Ask);
  B.SetInsertPoint(Ask);
  CallInst *Exact = callRuntime(B, abi::symbol::FitsExactly, B.getInt1Ty(),
                                {Address, Length}, CallingConv::PreserveAll);
  Exact->addFnAttr(Attribute::Cold);
  B.CreateBr(Done);

  B.SetInsertPoint(&Test);
  PHINode *Fits = B.CreatePHI(B.getInt1Ty(), 3, "fits");
  Fits->addIncoming(B.getTrue(), Sum);
  Fits->addIncoming(B.getTrue(), Beyond);
  Fits->addIncoming(Exact, Ask);
  // The back end would compute the phi, and then test it.
  if (BranchInst *Branch = branchOn(Test)) {
    BasicBlock *Passed =
        SplitBlockPredecessors(Branch->getSuccessor(0), Done, ".fits");
    for (BasicBlock *Certain : {Sum, Beyond}) {
      Certain->getTerminator()->replaceSuccessorWith(Done, Passed);
      Fits->removeIncomingValue(Certain);
    }
  }
  return Fits;
}

/// A local or a static is in no block, but has bounds of its own. A pointer
/// that is computed from it may be meant for another object altogether.
static Value *fitsVariable(FitsCall &Test, Value *Variable, uint64_t Size) {
  IRBuilder<> B(&Test);
  Value *Room = B.CreateSub(
      B.CreatePtrToInt(offsetBy(B, Variable, static_cast<int64_t>(Size)),
                       B.getInt64Ty()),
      B.CreatePtrToInt(Test.address(), B.getInt64Ty()));
  return B.CreateOr(B.CreateICmpULE(Test.length(), Room),
                    B.CreateICmpUGT(Room, B.getInt64(Size)));
}

/// The one pointer from which \p Address is computed on every path, or null.
static Value *soleOrigin(Value *Address, const DataLayout &Layout) {
  constexpr size_t MostVisited = 32;
  SmallSetVector<Value *, 8> Visited;
  Visited.insert(Address);
  Value *Origin = nullptr;
  for (size_t Next = 0; Next < Visited.size(); ++Next) {
    Value *Root = Linear::of(Visited[Next], Layout).root();
    if (!Root || Next == MostVisited)
      return nullptr;
    if (auto *Kept = dyn_cast<KeepCall>(Root))
      Visited.insert(Kept->pointer());
    else if (auto *Merge = dyn_cast<PHINode>(Root))
      Visited.insert_range(Merge->incoming_values());
    else if (auto *Choice = dyn_cast<SelectInst>(Root))
      Visited.insert_range(drop_begin(Choice->operands()));
    else if (Origin && Origin != Root)
      return nullptr;
    else
      Origin = Root;
  }
  return Origin;
}

static Value *lower(FitsCall &Test) {
  const DataLayout &Layout = Test.getDataLayout();
  Value *Root = soleOrigin(Test.address(), Layout);
  // Statics in a section of their own are often read as one array.
  const auto *Static = dyn_cast_or_null<GlobalVariable>(Root);
  std::optional<uint64_t> Size = Root && !(Static && Static->hasSection())
                                     ? writableSize(Root, Layout)
                                     : std::nullopt;
  if (Size)
    return fitsVariable(Test, Root, *Size);
  return Static ? ConstantInt::getTrue(Test.getContext()) : fitsBlock(Test);
}

/// The length of a range that has been tested, and ends where \p Test's does.
static Value *lengthOfEnclosing(FitsCall &Test,
                                const DominatorTree &Dominators) {
  const DataLayout &Layout = Test.getDataLayout();
  auto EndsAlike = [&](Value &Earlier) {
    auto *Other = dyn_cast<FitsCall>(&Earlier);
    return Other && Linear::between(Other->address(), Test.address(), Layout)
                            .distanceFrom(Linear::between(
                                Test.length(), Other->length(), Layout)) == 0;
  };
  Value *Found =
      findEarlierTest(Test, Dominators, abi::symbol::RefuseRange, EndsAlike);
  return Found ? cast<FitsCall>(Found)->length() : nullptr;
}

/// Whether the length is a constant less than \p Whole, and a branch on the way
/// to \p Test has shown that so much was there.
static bool isCutFrom(Value *Whole, FitsCall &Test,
                      const DominatorTree &Dominators) {
  const DataLayout &Layout = Test.getDataLayout();
  Linear Length = Linear::of(Test.length(), Layout);
  if (Length.Terms.size() != 1 || Length.Terms.front().Scale != 1 ||
      !Length.Terms.front().Variable->getType()->isIntegerTy(64))
    return false;
  Value *Original = Length.Terms.front().Variable;
  uint64_t Cut = -Length.Offset;
  std::optional<int64_t> CutBefore =
      Linear::of(Original, Layout).distanceFrom(Linear::of(Whole, Layout));
  auto ShowsEnough = [&](Relation Shown) {
    auto *Bound = dyn_cast<ConstantInt>(Shown.Other);
    return Bound &&
           ConstantRange::makeExactICmpRegion(Shown.Holds, Bound->getValue())
               .getUnsignedMin()
               .uge(Cut);
  };
  return CutBefore && static_cast<uint64_t>(*CutBefore) <= Cut &&
         (Cut == 0 ||
          any_of(shownByBranches(*Original, Test, Dominators), ShowsEnough));
}

/// A parser cuts its input from the front. What is left needs the table only if
/// it has become longer.
static Value *isTail(FitsCall &Test, const DominatorTree &Dominators) {
  Value *Whole = lengthOfEnclosing(Test, Dominators);
  if (!Whole)
    return nullptr;
  IRBuilder<> B(&Test);
  if (isCutFrom(Whole, Test, Dominators))
    return B.getTrue();
  return B.CreateICmpULE(B.CreateFreeze(Test.length()), B.CreateFreeze(Whole));
}

/// Goes round each test while something quicker shows that it would pass.
static void addShortcuts(Function &F, ArrayRef<FitsCall *> Tests) {
  DominatorTree Dominators(F);
  SmallVector<std::pair<FitsCall *, Value *>> Shortcuts;
  SmallVector<FitsCall *> Others;
  for (FitsCall *Test : Tests) {
    if (!branchOn(*Test))
      continue;
    if (Value *Shorter = isTail(*Test, Dominators))
      Shortcuts.emplace_back(Test, Shorter);
    else
      Others.push_back(Test);
  }
  // This comes last, since a waived length has not been tested. The program
  // may itself have chosen between 0 and a false one.
  for (FitsCall *Test : Others)
    if (Value *Waiver = Test->takeWaiver())
      Shortcuts.emplace_back(Test, Waiver);
  for (auto [Test, Passes] : Shortcuts)
    bypass(*Test, Passes);
}

PreservedAnalyses LowerBlocksPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    SmallVector<FitsCall *> Tests = collect<FitsCall>(F);
    if (Tests.empty())
      continue;
    gatherAllocas(F);
    addShortcuts(F, Tests);
    for (FitsCall *Test : Tests) {
      Test->replaceAllUsesWith(lower(*Test));
      Test->eraseFromParent();
    }
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
