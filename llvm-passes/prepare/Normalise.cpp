#include "abi/Abi.h"
#include "flow/Flow.h"
#include "marks/Marks.h"
#include "prepare/Passes.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace stockade {

/// A `byval` parameter lies in the caller's frame and cannot move, but a copy
/// can.
static void copyByValueParameters(Function &F) {
  IRBuilder<> Builder(&*F.getEntryBlock().getFirstInsertionPt());
  for (Argument &Parameter : F.args()) {
    if (!Parameter.hasByValAttr() || Parameter.use_empty())
      continue;
    Type *Passed = Parameter.getParamByValType();
    AllocaInst *Copy = Builder.CreateAlloca(Passed);
    Copy->setAlignment(
        std::max(Copy->getAlign(), Parameter.getParamAlign().valueOrOne()));
    Parameter.replaceAllUsesWith(Copy);
    Builder.CreateMemCpy(Copy, Copy->getAlign(), &Parameter,
                         Parameter.getParamAlign(),
                         F.getDataLayout().getTypeAllocSize(Passed));
  }
}

/// Nothing optimises the module from here on, so a call of a known function can
/// be direct again and carry its mark as an attribute.
static void revealForeignCallees(Function &F) {
  for (Instruction &I : instructions(F)) {
    auto *Call = dyn_cast<CallBase>(&I);
    std::optional<Mark> What =
        Call ? markOf(*Call->getCalledOperand()) : std::nullopt;
    if (!What || What->Kind != MarkKind::Foreign)
      continue;
    Value *Callee = cast<CallBase>(Call->getCalledOperand())->getArgOperand(0);
    if (isa<Function>(Callee->stripPointerCastsAndAliases())) {
      Call->setCalledOperand(Callee);
      Call->addFnAttr(
          Attribute::get(F.getContext(), abi::attribute::Caller, What->Label));
    }
  }
}

/// Nor can a count lose its last use any more, so it need not pass through its
/// mark.
static void revealCounts(Function &F) {
  SmallVector<CallBase *> Marks;
  for (Instruction &I : instructions(F))
    if (isMark(I, MarkKind::Spans))
      Marks.push_back(cast<CallBase>(&I));
  SmallVector<CallBase *> Unused;
  copy_if(Marks, std::back_inserter(Unused),
          [](CallBase *Spans) { return Spans->use_empty(); });
  for (CallBase *Spans : Marks)
    Spans->replaceAllUsesWith(Spans->getArgOperand(SpanCount));
  for (CallBase *Spans : Unused)
    Spans->eraseFromParent();
}

/// `mem::swap` is a loop over words, which the model would take to touch every
/// word of both objects. With a known length it is three exact copies.
static void unrollSwaps(Function &Swap) {
  constexpr uint64_t Largest = 1024;
  StringRef Name = Swap.getName();
  if (Swap.hasFnAttribute(abi::attribute::DefiningCrate) ||
      Swap.arg_size() != 3 ||
      !Name.contains("4core3ptr25swap_nonoverlapping_bytes") ||
      Name.contains("swap_nonoverlapping_short"))
    return;
  uint64_t Unit =
      Name.contains("swap_nonoverlapping_chunks") ? flow::WordSize : 1;
  for (User *Using : make_early_inc_range(Swap.users())) {
    auto *Call = dyn_cast<CallInst>(Using);
    auto *Count = Call && Call->getCalledFunction() == &Swap
                      ? dyn_cast<ConstantInt>(Call->getArgOperand(2))
                      : nullptr;
    if (!Count || Count->uge(Largest / Unit))
      continue;
    uint64_t Size = Count->getZExtValue() * Unit;
    IRBuilder<> Builder(&*Call->getFunction()->getEntryBlock().begin());
    Value *Spare =
        Builder.CreateAlloca(ArrayType::get(Builder.getInt8Ty(), Size));
    Builder.SetInsertPoint(Call);
    std::array Ring{Spare, Call->getArgOperand(0), Call->getArgOperand(1),
                    Spare};
    for (auto [To, From] : zip(Ring, drop_begin(Ring)))
      Builder.CreateMemCpy(To, Align(), From, Align(), Size);
    Call->eraseFromParent();
  }
}

PreservedAnalyses NormalisePass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    removeUnreachableBlocks(F);
    copyByValueParameters(F);
    revealForeignCallees(F);
    revealCounts(F);
  }
  for (Function &F : M)
    if (!F.isDeclaration())
      unrollSwaps(F);
  return PreservedAnalyses::none();
}

} // namespace stockade
