#include "marks/Fields.h"
#include "marks/Marks.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

static uint64_t constantAt(const CallBase &Call, unsigned Index) {
  return cast<ConstantInt>(Call.getArgOperand(Index))->getZExtValue();
}

/// A raw mark about a field has the field's key and size after the address.
static void expandField(CallBase &Call, Mark What, FieldTable &Fields) {
  IRBuilder<> Builder(&Call);
  Value *Null = ConstantPointerNull::get(Builder.getPtrTy());
  if (What.Kind == MarkKind::Lent) {
    Value *At = Call.getArgOperand(0);
    std::string Struct = Fields.add(constantAt(Call, 1), 0);
    Builder.CreateStore(
        createMark(Builder, {What.Kind, Struct},
                   {Builder.CreateLoad(Builder.getPtrTy(), At),
                    Call.getArgOperand(2), Call.getArgOperand(3)}),
        At);
    return;
  }
  if (What.Kind == MarkKind::Recast && constantAt(Call, 2))
    return Fields.addRecast(constantAt(Call, 1));
  std::string Key = Fields.add(constantAt(Call, 1), constantAt(Call, 2));
  if (What.Kind == MarkKind::Recast) {
    createMark(Builder, {What.Kind, Key}, Null);
  } else if (What.Kind == MarkKind::Contents) {
    // The pointers are in a coroutine's variable, whose positions follow.
    SmallVector<Value *> Operands{
        createMark(Builder, {MarkKind::Saved, Key}, Null)};
    append_range(Operands, drop_begin(Call.args(), 3));
    createMark(Builder, What, Operands);
  } else {
    markInPlace(Builder, {What.Kind, Key}, Call.getArgOperand(0),
                MarkedPosition{0, 0});
  }
}

static Value *wordAt(IRBuilderBase &Builder, Value *Words, unsigned Index) {
  return Builder.CreateConstGEP1_64(Builder.getPtrTy(), Words, Index);
}

static Value *loadCount(IRBuilderBase &Builder, Value *At) {
  LoadInst *Count = Builder.CreateLoad(Builder.getInt64Ty(), At);
  // That is how rustc says of an integer that it carries no pointer.
  Count->setMetadata(LLVMContext::MD_noundef,
                     MDNode::get(Builder.getContext(), {}));
  return Count;
}

/// The value is a pointer, and for a slice then its count.
static void expandBorrowed(CallBase &Call, Mark What) {
  IRBuilder<> Builder(&Call);
  Value *At = Call.getArgOperand(0), *Length = Call.getArgOperand(1);
  Value *Start = Builder.CreateLoad(Builder.getPtrTy(), At);
  if (constantAt(Call, 2))
    Length =
        Builder.CreateMul(loadCount(Builder, wordAt(Builder, At, 1)), Length);
  Builder.CreateStore(createMark(Builder, What, {Start, Length}), At);
}

/// The value is a slice, which a second one may follow: its container.
static void expandSpans(CallBase &Call, Mark What) {
  IRBuilder<> Builder(&Call);
  Value *At = Call.getArgOperand(0);
  Value *Start = Builder.CreateLoad(Builder.getPtrTy(), At);
  Value *CountAt = wordAt(Builder, At, 1);
  Value *Count = loadCount(Builder, CountAt);
  Value *Container = ConstantPointerNull::get(Builder.getPtrTy());
  Value *Capacity = Builder.getInt64(0);
  if (constantAt(Call, 3)) {
    Container = Builder.CreateLoad(Builder.getPtrTy(), wordAt(Builder, At, 2));
    Capacity = loadCount(Builder, wordAt(Builder, At, 3));
  }
  Builder.CreateStore(createMark(Builder, What,
                                 {Count, Start, Call.getArgOperand(1),
                                  Call.getArgOperand(2), Container, Capacity}),
                      CountAt);
}

static void expandPromise(CallBase &Call, Mark What) {
  IRBuilder<> Builder(&Call);
  Type *Tested = constantAt(Call, 2) ? Builder.getPtrTy()
                                     : cast<Type>(Builder.getInt8Ty());
  Value *Holds = Builder.CreateLoad(Tested, Call.getArgOperand(0));
  createMark(Builder, What,
             {Builder.CreateIsNotNull(Holds), Call.getArgOperand(1)});
}

/// Any other has pairs of an offset and a stride there.
static void expandValue(CallBase &Call, Mark What) {
  IRBuilder<> Builder(&Call);
  SmallVector<Value *> Operands(Call.args());
  SmallVector<MarkedPosition> Positions = positionsOf(Call);
  if (isAboutPointee(What.Kind)) {
    Operands[0] = Builder.CreateLoad(Builder.getPtrTy(), Operands[0]);
    createMark(Builder, What, Operands);
  } else if (What.Kind == MarkKind::Unwritten) {
    createMark(Builder, What,
               Builder.CreateLoad(Builder.getPtrTy(), Operands[0]));
  } else if (What.Kind != MarkKind::Suspect && !fitsInPlace(Positions)) {
    createMark(Builder, {MarkKind::Contents, What.Label}, Operands);
  } else {
    markInPlace(Builder, What, Operands[0], Positions);
  }
}

/// Whether \p Assumed could let the optimiser delete a bounds check. An
/// out-of-range `get_unchecked` would otherwise vouch for its index in the safe
/// code around it. What std assumes of pointers and of lengths near
/// `isize::MAX` can vouch for no index.
static bool mayBoundIndex(Value *Assumed) {
  constexpr unsigned BitsOfAnyAddress = 47;
  const APInt *Bound = nullptr;
  if (match(Assumed, m_ICmp(m_Value(), m_APInt(Bound))))
    return Bound->getActiveBits() <= BitsOfAnyAddress;
  return !match(Assumed, m_ICmp(m_Value(), m_Zero())) &&
         !isa<Constant>(Assumed);
}

PreservedAnalyses ExpandMarksPass::run(Module &M, ModuleAnalysisManager &) {
  FieldTable Fields(M);
  for (Function &Callee : make_early_inc_range(M)) {
    if (Callee.getIntrinsicID() == Intrinsic::assume)
      for (User *Call : make_early_inc_range(Callee.users()))
        if (mayBoundIndex(cast<AssumeInst>(Call)->getArgOperand(0)))
          cast<AssumeInst>(Call)->eraseFromParent();

    StringRef Name = Callee.getName();
    bool IsField = Name.consume_front(abi::marker::RawFieldPrefix);
    if (!IsField && !Name.consume_front(abi::marker::RawMarkPrefix))
      continue;
    std::optional<Mark> What = parseMark(Name);
    if (!What)
      continue;
    for (User *Using : make_early_inc_range(Callee.users())) {
      auto &Call = *cast<CallBase>(Using);
      if (IsField)
        expandField(Call, *What, Fields);
      else if (What->Kind == MarkKind::Spans)
        expandSpans(Call, *What);
      else if (What->Kind == MarkKind::Borrowed)
        expandBorrowed(Call, *What);
      else if (What->Kind == MarkKind::Requires)
        expandPromise(Call, *What);
      else
        expandValue(Call, *What);
      Call.eraseFromParent();
    }
    Callee.eraseFromParent();
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
