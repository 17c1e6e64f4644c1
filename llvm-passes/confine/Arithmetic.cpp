#include "confine/Arithmetic.h"

#include "abi/Abi.h"
#include "confine/Passes.h"
#include "marks/Marks.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {

/// It would take a million such steps, with no write between them, to cross the
/// gap.
static constexpr uint64_t ShortStep = abi::ArenaGap >> 20;

static Value *baseBeyond(const Linear &Sum, uint64_t Reach, Proof Allowed) {
  Value *Root = Sum.root();
  // A step from null, which is how some crates store a number, leaves no arena.
  if (!Options::get().HasArenas || !Root || isa<ConstantPointerNull>(Root))
    return nullptr;
  return Sum.variesWithin(Reach, Allowed) ? nullptr : Root;
}

Value *baseOfWrite(const Linear &Address) {
  // A write that leaves a static has its check.
  return Address.isInStatic() ? nullptr : baseOfRead(Address);
}

Value *baseOfRead(const Linear &Address) {
  return baseBeyond(Address, abi::ArenaGap / 2, Proof::Ranges);
}

Value *baseOfStep(const Linear &Result, Proof Allowed) {
  return baseBeyond(Result, ShortStep, Allowed);
}

std::optional<Linear::Term> soleIndex(Value *Base, Value *Address,
                                      const DataLayout &Layout, int64_t Slack) {
  Linear Step = Linear::between(Base, Address, Layout);
  if (Step.Terms.size() != 1)
    Step = Linear::ofLastOffset(Base, Address, Layout);
  auto Offset = static_cast<int64_t>(Step.Offset);
  if (Step.Terms.size() != 1 || Offset < -Slack || Offset > Slack ||
      !Step.Terms.front().Variable->getType()->isIntegerTy(64))
    return std::nullopt;
  return Step.Terms.front();
}

uint64_t longestShortIndex(uint64_t Stride) {
  constexpr uint64_t LargestImmediate = uint64_t{1} << 29;
  return std::min(abi::ArenaGap / 4 / Stride, LargestImmediate);
}

bool isHarmlessStep(const StaysCall &Test, Proof Allowed) {
  if (isa<ConstantPointerNull>(Test.base()))
    return true;
  Linear Step =
      Linear::between(Test.base(), Test.address(), Test.getDataLayout());
  return Step.isWithin(ShortStep, Allowed);
}

void testArena(IRBuilderBase &B, Value *Base, Value *Address, Value *Site) {
  Instruction &Next = *B.GetInsertPoint();
  enterColdPath(B, StaysCall::create(B, Base, Address));
  callToReport(B, abi::symbol::CheckArena, {Base, Address, Site},
               CallingConv::PreserveAll);
  B.SetInsertPoint(&Next);
}

static bool isMerge(const Value *V) { return isa<PHINode, SelectInst>(V); }

/// Whether \p Pointer leaves the function or goes into memory.
static bool escapes(const Use &Pointer) {
  if (!Pointer->getType()->isPointerTy())
    return false;
  const auto *Using = cast<Instruction>(Pointer.getUser());
  if (isa<StoreInst>(Using))
    return Pointer.getOperandNo() == 0;
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Using))
    return Pointer.getOperandNo() != 0;
  const auto *Call = dyn_cast<CallBase>(Using);
  if (!Call)
    return isa<ReturnInst, InsertValueInst>(Using);
  if (!Call->isArgOperand(&Pointer) || Call->isInlineAsm() ||
      isa<IntrinsicInst>(Call) || isChecked(*Call) ||
      Call->getCalledOperand()->getName().starts_with(abi::symbol::Prefix))
    return false;
  // Marks and markers go away, but a gate hands its arguments on.
  StringRef Callee = Call->getCalledOperand()->getName();
  return !Callee.starts_with(abi::marker::Prefix) ||
         Callee.starts_with(abi::marker::GatePrefix);
}

bool hidesArithmetic(const Use &Pointer) {
  return escapes(Pointer) || isMerge(Pointer.getUser()) ||
         isa<RedirectCall>(Pointer.getUser());
}

/// What \p Pointer was made from by an offset or a mark, or null.
static Value *sourceOf(Value *Pointer) {
  if (auto *Offset = dyn_cast<GetElementPtrInst>(Pointer))
    return Offset->getPointerOperand();
  return isMark(*Pointer, MarkKind::Untrusted) ||
                 isMark(*Pointer, MarkKind::Suspect) ||
                 isMark(*Pointer, MarkKind::Indexed) || isa<KeepCall>(Pointer)
             ? cast<CallBase>(Pointer)->getArgOperand(0)
             : nullptr;
}

/// Only in unreachable code can a chain of offsets be endless.
static constexpr unsigned LongestChain = 64;

static bool isUntrustedStep(Value *Pointer, const DataLayout &) {
  bool IsMarked = false;
  for (unsigned Length = 0;
       Pointer && !isa<KeepCall>(Pointer) && Length < LongestChain; ++Length) {
    IsMarked |= isMark(*Pointer, MarkKind::Untrusted);
    if (auto *Offset = dyn_cast<GetElementPtrInst>(Pointer);
        Offset && IsMarked && !Offset->hasAllConstantIndices())
      return true;
    Pointer = sourceOf(Pointer);
  }
  return false;
}

static bool isAnyStep(Value *Pointer, const DataLayout &Layout) {
  return baseOfStep(Linear::of(Pointer, Layout)) != nullptr;
}

static void keep(Use &Pointer) {
  auto *Using = cast<Instruction>(Pointer.getUser());
  auto *Merge = dyn_cast<PHINode>(Using);
  if (!Merge) {
    IRBuilder<> B(Using);
    return Pointer.set(KeepCall::create(B, Pointer));
  }
  // A switch may lead there by several edges, which must agree.
  BasicBlock *From = Merge->getIncomingBlock(Pointer);
  IRBuilder<> B(From->getTerminator());
  Merge->setIncomingValueForBlock(From, KeepCall::create(B, Pointer));
}

namespace {
/// Follows pointers back through their merges, and keeps each step in its
/// arena.
class StepKeeper {
public:
  using Judge = bool (*)(Value *, const DataLayout &);
  explicit StepKeeper(Judge IsStep) : IsStep(IsStep) {}

  void keepAll(Use &Pointer) {
    Pending.push_back(&Pointer);
    run();
  }

  /// Leaves the arithmetic after the last merge to the caller.
  void keepEarlier(Value *Pointer) {
    addMergeBehind(Pointer);
    run();
  }

private:
  void addMergeBehind(Value *Pointer) {
    for (unsigned Length = 0; sourceOf(Pointer) && Length < LongestChain;
         ++Length)
      Pointer = sourceOf(Pointer);
    if (isMerge(Pointer) && Seen.insert(Pointer).second)
      for (Use &Incoming : cast<Instruction>(Pointer)->operands())
        Pending.push_back(&Incoming);
  }

  void run() {
    while (!Pending.empty()) {
      Use &Next = *Pending.pop_back_val();
      if (Next->getType() != PointerType::getUnqual(Next->getContext()))
        continue;
      addMergeBehind(Next);
      if (IsStep(Next, cast<Instruction>(Next.getUser())->getDataLayout()))
        keep(Next);
    }
  }

  Judge IsStep;
  SmallVector<Use *> Pending;
  SmallPtrSet<Value *, 16> Seen;
};
} // namespace

PreservedAnalyses KeepEscapesPass::run(Module &M,
                                       ModuleAnalysisManager &) const {
  if (!Options::get().HasArenas)
    return PreservedAnalyses::all();
  for (Function &F : M) {
    StepKeeper Keeper(Chosen == Steps::All ? isAnyStep : isUntrustedStep);
    for (Instruction &I : instructions(F))
      for (Use &Operand : I.operands())
        if (isa<Instruction>(Operand) && escapes(Operand))
          Keeper.keepAll(Operand);
  }
  return PreservedAnalyses::none();
}

void keepMergedSteps(ArrayRef<Value *> Addresses) {
  StepKeeper Keeper(isAnyStep);
  for (Value *Address : Addresses)
    Keeper.keepEarlier(Address);
}

PreservedAnalyses KeepMergedPass::run(Function &F, FunctionAnalysisManager &) {
  if (!Options::get().HasArenas || !mayHaveMarkers(*F.getParent()))
    return PreservedAnalyses::all();
  StepKeeper Keeper(isAnyStep);
  for (CheckCall *Check : collect<CheckCall>(F))
    Keeper.keepEarlier(Check->address());
  // A redirect may be computed ahead of the condition on its write, so it must
  // not report anything.
  for (RedirectCall *Marker : collect<RedirectCall>(F))
    Keeper.keepAll(Marker->getArgOperandUse(0));
  PreservedAnalyses Preserved;
  Preserved.preserveSet<CFGAnalyses>();
  return Preserved;
}

} // namespace stockade
