// Turns the `checked` annotations into calls that the optimiser must keep.

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/LibcCalls.h"
#include "confine/LookedUp.h"
#include "confine/Passes.h"
#include "confine/Redirect.h"
#include "confine/Sites.h"
#include "libc/Allocation.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Runtime.h"
#include "support/Writes.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace stockade {

/// An integer whose bit i says whether lane i is written.
static Value *activeLanes(IRBuilderBase &B, const Write &Written) {
  Value *Mask = Written.Mask;
  if (auto *Vector = dyn_cast<FixedVectorType>(Mask->getType())) {
    if (!Vector->getElementType()->isIntegerTy(1))
      Mask =
          B.CreateIsNeg(B.CreateBitCast(Mask, VectorType::getInteger(Vector)));
    Mask = B.CreateBitCast(Mask, B.getIntNTy(Vector->getNumElements()));
  }
  return B.CreateTrunc(Mask, B.getIntNTy(Written.Lanes));
}

/// Checks from the first active lane to the last. The others may lie outside
/// the object, or the pointer may dangle if none is active.
static void checkMasked(IRBuilderBase &B, const Write &Written, Value *Site) {
  Value *Active = activeLanes(B, Written);
  auto Inactive = [&](Intrinsic::ID FromOneEnd) {
    return B.CreateZExtOrTrunc(
        B.CreateBinaryIntrinsic(FromOneEnd, Active, B.getFalse()),
        B.getInt64Ty());
  };
  Value *First = Inactive(Intrinsic::cttz);
  Value *End =
      B.CreateSub(B.getInt64(Written.Lanes), Inactive(Intrinsic::ctlz));
  Value *Count = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, End, First);
  Value *LaneSize = B.getInt64(Written.Size);
  Value *Start =
      B.CreatePtrAdd(Written.Pointer->get(), B.CreateMul(First, LaneSize));
  CheckCall::create(B, Start, B.CreateMul(Count, LaneSize), Site);
}

static Value *laneAddress(IRBuilderBase &B, const Write &Written,
                          unsigned Lane) {
  if (!Written.Index)
    return B.CreateExtractElement(Written.Pointer->get(), Lane);
  Value *Index =
      B.CreateSExt(B.CreateExtractElement(Written.Index, Lane), B.getInt64Ty());
  return B.CreatePtrAdd(Written.Pointer->get(),
                        B.CreateMul(Index, B.getInt64(Written.Scale)));
}

static void checkScattered(IRBuilderBase &B, const Write &Written,
                           Value *Site) {
  Value *Active = activeLanes(B, Written);
  for (unsigned Lane = 0; Lane < Written.Lanes; ++Lane) {
    Value *IsActive = B.CreateTrunc(B.CreateLShr(Active, Lane), B.getInt1Ty());
    Value *Length =
        B.CreateSelect(IsActive, B.getInt64(Written.Size), B.getInt64(0));
    CheckCall::create(B, laneAddress(B, Written, Lane), Length, Site);
  }
}

static void checkUnknown(IRBuilderBase &B, const Write &Written, Value *Site) {
  auto &Call = *cast<CallBase>(Written.Pointer->getUser());
  WithColor::warning(errs(), "stockade")
      << "only the start of what " << Call.getCalledOperand()->getName()
      << " writes is checked, in " << demangle(Call.getFunction()->getName())
      << '\n';
  Value *Target = Written.Pointer->get();
  auto *Vector = dyn_cast<FixedVectorType>(Target->getType());
  if (!Vector) {
    CheckCall::create(B, Target, B.getInt64(1), Site);
    return;
  }
  for (unsigned Lane = 0; Lane < Vector->getNumElements(); ++Lane)
    CheckCall::create(B, B.CreateExtractElement(Target, Lane), B.getInt64(1),
                      Site);
}

static void checkWrite(Instruction &I, const Write &Written, Value *Site) {
  IRBuilder<> B(&I);
  Value *Target = Written.Pointer->get();
  Value *Size = B.getInt64(Written.Size);
  auto CheckElements = [&](Value *Count) {
    Count = B.CreateZExtOrTrunc(Count, B.getInt64Ty());
    CheckCall::create(B, Target, saturatingProduct(B, Count, Size), Site);
  };
  switch (Written.Form) {
  case Write::Shape::Fixed:
    CheckCall::create(B, Target, Size, Site);
    break;
  case Write::Shape::Counted:
    CheckElements(Written.Count);
    break;
  case Write::Shape::Compressed:
    CheckElements(
        B.CreateUnaryIntrinsic(Intrinsic::ctpop, activeLanes(B, Written)));
    break;
  case Write::Shape::Masked:
    checkMasked(B, Written, Site);
    break;
  case Write::Shape::Scattered:
    checkScattered(B, Written, Site);
    break;
  case Write::Shape::Unknown:
    checkUnknown(B, Written, Site);
    break;
  }
}

/// A pointer relative to %fs or %gs does not hold the address that it writes.
static bool isSegmentRelative(const Write &Written) {
  return Written.Pointer->get()->getType()->getPointerAddressSpace() != 0;
}

static void checkFree(CallBase &Call, Value *Site) {
  IRBuilder<> B(&Call);
  Value *Block = B.CreateBitOrPointerCast(Call.getArgOperand(0), B.getPtrTy());
  callRuntime(B, freeChecker(trustOf(Call)), B.getVoidTy(), {Block, Site},
              CallingConv::PreserveAll)
      ->setOnlyAccessesInaccessibleMemory();
}

static void checkCall(CallBase &Call, SiteTable &Sites) {
  if (releasesBlock(allocationKind(Call)))
    checkFree(Call, Sites.siteOf(Call, abi::Access::Free, trustOf(Call)));
  confineLibcCall(Call, Sites);
}

static void confine(Function &F, SiteTable &Sites) {
  SmallVector<Instruction *> Checked;
  for (Instruction &I : instructions(F))
    if (isChecked(I))
      Checked.push_back(&I);
  if (Checked.empty())
    return;

  gatherAllocas(F);
  redirectWrites(Checked);
  erase_if(Checked, [](Instruction *I) { return !isChecked(*I); });
  for (Instruction *I : Checked) {
    for (const Write &Written : writesOf(*I)) {
      if (isSegmentRelative(Written))
        WithColor::warning(errs(), "stockade")
            << "a segment-relative write is not confined, in "
            << demangle(F.getName()) << '\n';
      else
        checkWrite(*I, Written, Sites.siteOf(*I, Written.Kind, trustOf(*I)));
    }
    if (auto *Call = dyn_cast<CallBase>(I))
      checkCall(*Call, Sites);
    clearChecked(*I);
  }
  dropPromises(F);
}

PreservedAnalyses ConfinePass::run(Module &M, ModuleAnalysisManager &) {
  ungateLookedUpFunctions(M);
  useHookedNames(M);
  SiteTable Sites(M);
  for (Function &F : M)
    confine(F, Sites);
  return PreservedAnalyses::none();
}

} // namespace stockade
