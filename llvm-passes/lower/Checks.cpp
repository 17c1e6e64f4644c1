#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Arithmetic.h"
#include "lower/Census.h"
#include "lower/IndexLimits.h"
#include "lower/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

namespace {
/// Checks of short ranges near one address, for writes that all happen if the
/// first does. If that address is in the region, each of them is in the region
/// or faults on its guard pages, so one test serves them all.
struct Group {
  struct Member {
    CheckCall *Check;
    /// From the address of the first member.
    int64_t Distance;
  };
  Linear Address;
  SmallVector<Member, 4> Members;
  /// If there is one, the members need no other test when it passes.
  std::optional<IndexTest> ByIndex = std::nullopt;
};
} // namespace

/// An anchor, a distance from it and a length, each within this bound, cannot
/// add up to more than the guard.
static constexpr int64_t Reach = abi::GuardSize / 4;

static bool isNear(int64_t Distance) {
  return Distance >= -Reach && Distance <= Reach;
}

static bool isShort(const CheckCall &Check) {
  const auto *Length = dyn_cast<ConstantInt>(Check.length());
  return Length && Length->getValue().ule(Reach);
}

/// Whether \p Holds, and the range is too short to reach past the guard.
static Value *ifShort(IRBuilderBase &B, const CheckCall &Check, Value *Holds) {
  if (isShort(Check))
    return Holds;
  return B.CreateAnd(Holds, B.CreateICmpULE(Check.length(), B.getInt64(Reach)));
}

/// The static or thread-local that \p Address seems to point into, if such a
/// pointer may write it.
static Value *writableVariable(const Linear &Address, Trust Pointer) {
  Value *Root = Address.root();
  Value *Variable = Root;
  if (auto *Call = dyn_cast_or_null<IntrinsicInst>(Root);
      Call && Call->getIntrinsicID() == Intrinsic::threadlocal_address)
    Variable = Call->getArgOperand(0);
  auto *Global = dyn_cast_or_null<GlobalVariable>(Variable);
  bool IsWritable =
      Global && (Global->hasAttribute(UnsafeGlobalAttr) ||
                 (admitsHeld(Pointer) && Global->hasAttribute(HeldGlobalAttr)));
  return IsWritable ? Root : nullptr;
}

/// Whether a write after \p I might not happen, or might meet other mappings.
static bool endsGroups(const Instruction &I) {
  return (isa<CallBase>(I) && !isa<IntrinsicInst, KeepCall>(I)) ||
         !isGuaranteedToTransferExecutionToSuccessor(&I);
}

static void groupChecks(BasicBlock &Block, SmallVectorImpl<Group> &Groups) {
  constexpr size_t MaxOpen = 16;
  SmallVector<size_t> Open;
  for (Instruction &I : Block) {
    auto *Check = dyn_cast<CheckCall>(&I);
    if (!Check) {
      if (endsGroups(I))
        Open.clear();
      continue;
    }
    Linear Address = Linear::of(Check->address(), I.getDataLayout());
    bool MayShare =
        isShort(*Check) && !writableVariable(Address, Check->trust());
    // The site is needed at the first member, so it must not be computed later.
    auto Joins = [&](size_t Index) {
      std::optional<int64_t> Distance =
          Address.distanceFrom(Groups[Index].Address);
      if (!Distance || !isNear(*Distance) || !isa<Constant>(Check->site()) ||
          Check->trust() != Groups[Index].Members.front().Check->trust())
        return false;
      Groups[Index].Members.push_back({Check, *Distance});
      return true;
    };
    if (MayShare && any_of(Open, Joins))
      continue;
    if (Open.size() == MaxOpen)
      Open.erase(Open.begin());
    if (MayShare)
      Open.push_back(Groups.size());
    Groups.push_back({std::move(Address), {{Check, 0}}});
  }
}

/// Whether the range of \p Check lies in the \p Size bytes at \p Object.
static Value *objectContains(IRBuilderBase &B, Value *Object, uint64_t Size,
                             const CheckCall &Check) {
  Value *Address = B.CreatePtrToInt(Check.address(), B.getInt64Ty());
  Value *Offset =
      B.CreateSub(Address, B.CreatePtrToInt(Object, B.getInt64Ty()));
  Value *Fits = B.CreateICmpULE(Check.length(), B.getInt64(Size));
  Value *Room = B.CreateSub(B.getInt64(Size), Check.length());
  return B.CreateAnd(B.CreateICmpULE(Offset, Room), Fits);
}

static Value *fastTest(IRBuilderBase &B, const Group &Checks) {
  const CheckCall &First = *Checks.Members.front().Check;
  const Region Allowed(*First.getModule(), First.trust());
  const Linear &Address = Checks.Address;
  if (Value *Variable = writableVariable(Address, First.trust()))
    if (auto Size = writableSize(Variable, First.getDataLayout()))
      return objectContains(B, Variable, *Size, First);
  if (!isShort(First))
    return Allowed.contains(B, First.address(), First.length());
  // Testing the object rather than its field lets the back end share the test
  // between blocks and lift it out of loops.
  bool IsField = Address.Terms.size() == 1 && Address.root() &&
                 isNear(static_cast<int64_t>(Address.Offset));
  return Allowed.contains(B, IsField ? Address.root() : First.address());
}

static void lowerGroup(const Group &Checks) {
  CheckCall &First = *Checks.Members.front().Check;
  if (Checks.ByIndex) {
    IRBuilder<> B(&First);
    enterColdPath(B, ifShort(B, First, Checks.ByIndex->Passes));
    Checks.ByIndex->emitFailure(B, First);
    First.moveBefore(B.GetInsertPoint());
  }
  // The other members are too near the first to be in another arena.
  IRBuilder<> B(&First);
  if (Value *Base = baseOfWrite(Checks.Address))
    testArena(B, Base, First.address(), First.site());
  enterColdPath(B, fastTest(B, Checks));
  // Copying nothing to an empty vector's dangling pointer is common enough to
  // spare it the call.
  if (!isa<Constant>(First.length()))
    B.SetInsertPoint(SplitBlockAndInsertIfThen(
        B.CreateIsNotNull(First.length()), B.GetInsertPoint(), false));

  // The ranges outside the region have no guards, so each write is checked.
  for (auto [Check, Distance] : Checks.Members) {
    B.SetCurrentDebugLocation(Check->getDebugLoc());
    Value *Address = First.address();
    if (Distance != 0)
      Address = B.CreatePtrAdd(Address, B.getInt64(Distance));
    callRuntime(B,
                admitsHeld(Check->trust()) ? abi::symbol::CheckSuspect
                                           : abi::symbol::CheckSlow,
                B.getVoidTy(), {Address, Check->length(), Check->site()},
                CallingConv::PreserveAll)
        ->addFnAttr(Attribute::Cold);
  }
  for (const Group::Member &Lowered : Checks.Members)
    Lowered.Check->eraseFromParent();
}

static unsigned lowerChecks(Function &F) {
  SmallVector<Group> Groups;
  for (BasicBlock &Block : F)
    groupChecks(Block, Groups);
  if (!Groups.empty())
    gatherAllocas(F);
  if (!Groups.empty() && !F.hasOptSize() && !F.hasOptNone()) {
    IndexLimits Limits(F);
    for (Group &Checks : Groups)
      Checks.ByIndex = Limits.test(*Checks.Members.front().Check);
  }
  // Splitting a block moves what follows, so work from the end.
  for (const Group &Checks : reverse(Groups))
    lowerGroup(Checks);
  return Groups.size();
}

/// The runtime accepts any block in the region, so it is asked about the rest.
static unsigned lowerFreeChecks(Function &F, Trust Pointer) {
  SmallVector<CallInst *> Checks = collect<CallInst>(F);
  erase_if(Checks, [&](CallInst *Call) {
    return Call->getCalledOperand()->getName() != freeChecker(Pointer);
  });
  if (!Checks.empty())
    gatherAllocas(F);
  for (CallInst *Check : Checks) {
    IRBuilder<> B(Check);
    enterColdPath(
        B,
        Region(*F.getParent(), Pointer).contains(B, Check->getArgOperand(0)));
    Check->moveBefore(B.GetInsertPoint());
  }
  return Checks.size();
}

PreservedAnalyses LowerChecksPass::run(Module &M,
                                       ModuleAnalysisManager &Analyses) {
  Census &Counted = carried<Census>(M, Analyses);
  for (Function &F : M) {
    Counted.Tests += lowerChecks(F);
    for (Trust Pointer : {Trust::Untrusted, Trust::Suspect, Trust::Entitled})
      Counted.Tests += lowerFreeChecks(F, Pointer);
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
