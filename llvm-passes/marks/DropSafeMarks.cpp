#include "marks/Marks.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {
namespace {

/// A place in a local or a static, from which \p Room bytes are in bounds.
struct Bounds {
  Value *Variable;
  int64_t Before, Room;

  bool contain(int64_t Offset, uint64_t Size) const {
    return Offset >= -Before && Offset <= Room &&
           Size <= static_cast<uint64_t>(Room - Offset);
  }
};

} // namespace

static std::optional<Bounds> boundsOf(Value *Pointer,
                                      const DataLayout &Layout) {
  APInt Offset(64, 0);
  Value *Base =
      Pointer->stripAndAccumulateConstantOffsets(Layout, Offset, true);
  std::optional<TypeSize> Size;
  if (auto *Slot = dyn_cast<AllocaInst>(Base))
    Size = Slot->getAllocationSize(Layout);
  else if (auto *Static = dyn_cast<GlobalVariable>(Base);
           Static && Static->hasExactDefinition() && !Static->isConstant())
    Size = Layout.getTypeAllocSize(Static->getValueType());
  if (!Size || Offset.ugt(Size->getFixedValue()))
    return std::nullopt;
  return Bounds{Base, Offset.getSExtValue(),
                static_cast<int64_t>(Size->getFixedValue()) -
                    Offset.getSExtValue()};
}

/// Whether all that is done with \p Pointer is to read, compare, and write
/// within \p Within. \p Offset is from the marked pointer, if it is constant.
static bool isHarmless(Value &Pointer, std::optional<int64_t> Offset,
                       const std::optional<Bounds> &Within,
                       const Function *Marker) {
  const DataLayout &Layout = Marker->getDataLayout();
  auto Fits = [&](uint64_t Size) {
    return Offset && Within && Within->contain(*Offset, Size);
  };
  return all_of(Pointer.uses(), [&](Use &U) {
    User *Using = U.getUser();
    std::optional<Mark> What = markOf(*Using);
    if (isa<LoadInst, ICmpInst, AssumeInst>(Using) ||
        (What && (isAboutPointee(What->Kind) || What->Kind == MarkKind::Spans ||
                  What->Kind == MarkKind::Unwritten)))
      return true;
    // The same crate marks the pointer again, and that mark is judged by
    // itself.
    if (auto *Call = dyn_cast<CallBase>(Using);
        Call && Call->getCalledOperand() == Marker)
      return true;
    if (auto *Store = dyn_cast<StoreInst>(Using))
      return U.getOperandNo() == StoreInst::getPointerOperandIndex() &&
             Fits(Layout.getTypeStoreSize(Store->getAccessType()));
    if (auto *Block = dyn_cast<MemIntrinsic>(Using)) {
      auto *Length = dyn_cast<ConstantInt>(Block->getLength());
      return &U != &Block->getRawDestUse() ||
             (Length && Fits(Length->getZExtValue()));
    }
    auto *Step = dyn_cast<GetElementPtrInst>(Using);
    if (!Step || Step == &Pointer)
      return false;
    APInt Moved(64, Offset.value_or(0), true);
    bool IsKnown = Offset && Step->accumulateConstantOffset(Layout, Moved);
    return isHarmless(
        *Step, IsKnown ? std::optional(Moved.getSExtValue()) : std::nullopt,
        Within, Marker);
  });
}

/// Whether anything that could be a pointer is read through \p Pointer, here or
/// wherever it goes, or whether it matters otherwise that it is suspect.
static bool needsSuspicion(const Value &Pointer) {
  return any_of(Pointer.uses(), [&](const Use &U) {
    const User *Using = U.getUser();
    if (const auto *Load = dyn_cast<LoadInst>(Using)) {
      // rustc says `noundef` of a number, never of bytes in transit.
      Type *Loaded = Load->getType();
      return Loaded->isPtrOrPtrVectorTy() || Loaded->isAggregateType() ||
             (Loaded->getPrimitiveSizeInBits() >= 64 &&
              !Load->hasMetadata(LLVMContext::MD_noundef));
    }
    if (isa<GetElementPtrInst>(Using))
      return Using != &Pointer && needsSuspicion(*Using);
    // A container's capacity is believed if its pointer is trusted.
    if (isMark(*Using, MarkKind::Spans))
      return U.getOperandNo() == SpanContainer;
    return !isa<ICmpInst, AssumeInst>(Using);
  });
}

/// An unchecked write after the end of a local's life must not land on another
/// local that has taken over its bytes.
static void keepAliveThroughout(Value &Variable,
                                SmallVectorImpl<WeakVH> &Dead) {
  for (User *Using : Variable.users())
    if (isa<LifetimeIntrinsic>(Using))
      Dead.emplace_back(Using);
}

static bool dropContents(CallBase &Call, StringRef Crate,
                         const std::optional<Bounds> &Within) {
  SmallVector<MarkedPosition> Positions = positionsOf(Call);
  auto IsInside = [&](MarkedPosition At) {
    return Within->contain(static_cast<int64_t>(At.Offset), 8);
  };
  if (!Within || !isa<AllocaInst>(Within->Variable) ||
      !fitsInPlace(Positions) || !all_of(Positions, IsInside))
    return false;
  IRBuilder<> Builder(&Call);
  markInPlace(Builder, {MarkKind::Untrusted, Crate}, Call.getArgOperand(0),
              Positions);
  return true;
}

/// Whether \p Pointer is only accessed, and so cannot get lost.
static bool staysHere(const Use &Pointer) {
  const User *Using = Pointer.getUser();
  if (isa<StoreInst>(Using))
    return Pointer.getOperandNo() == StoreInst::getPointerOperandIndex();
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(Using))
    return Pointer.getOperandNo() == 0;
  if (isa<GetElementPtrInst>(Using))
    return Using != Pointer.get() && all_of(Using->uses(), staysHere);
  return isa<LoadInst, ICmpInst, MemIntrinsic, AssumeInst>(Using);
}

/// Takes a `lent` mark out of the optimiser's way. Returns whether it can go.
static bool bypassLent(CallBase &Lent) {
  Value *Field = Lent.getArgOperand(LentField);
  Lent.replaceUsesWithIf(Field, staysHere);
  return Lent.use_empty() || isa<AllocaInst>(getUnderlyingObject(Field));
}

PreservedAnalyses DropSafeMarksPass::run(Function &F,
                                         FunctionAnalysisManager &) {
  const DataLayout &Layout = F.getDataLayout();
  SmallVector<WeakVH> Dead;
  bool Changed = false;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    std::optional<Mark> What = markOf(I);
    if (!What)
      continue;
    auto &Call = cast<CallBase>(I);
    Value *Marked = Call.getArgOperand(0);
    // rustix passes the numbers of system calls as pointers.
    bool Drops = isa<UndefValue>(Marked) ||
                 (What->Kind == MarkKind::FromAddress && isa<Constant>(Marked));
    if (What->Kind == MarkKind::Requires) {
      Drops = isa<Constant>(Marked) && cast<Constant>(Marked)->isOneValue();
    } else if (What->Kind == MarkKind::Lent) {
      Drops |= bypassLent(Call);
      Changed = true;
    } else if (What->Kind == MarkKind::Spans) {
      Drops |= isTooShortToTest(Call);
    } else if (What->Kind == MarkKind::Contents) {
      Drops |= dropContents(Call, What->Label, boundsOf(Marked, Layout));
    } else if (What->Kind == MarkKind::Suspect) {
      Drops |= isa<Constant>(Marked) || !needsSuspicion(Call);
    } else if (What->Kind == MarkKind::Untrusted && !Drops) {
      std::optional<Bounds> Within = boundsOf(Marked, Layout);
      Drops = isHarmless(Call, 0, std::nullopt, Call.getCalledFunction());
      // Nothing is written through it, but what is read through it is suspect.
      if (Drops && !Within && !isa<Constant>(Marked) && needsSuspicion(Call)) {
        IRBuilder<> Builder(&Call);
        Call.setArgOperand(
            0, createMark(Builder, {MarkKind::Suspect, What->Label}, Marked));
      }
      if (!Drops && Within &&
          isHarmless(Call, 0, Within, Call.getCalledFunction())) {
        Drops = true;
        keepAliveThroughout(*Within->Variable, Dead);
      }
    }
    if (Drops)
      removeMark(Call);
    Changed |= Drops;
  }
  for (Value *Marker : Dead)
    if (Marker)
      cast<Instruction>(Marker)->eraseFromParent();
  return Changed ? PreservedAnalyses::allInSet<CFGAnalyses>()
                 : PreservedAnalyses::all();
}

} // namespace stockade
