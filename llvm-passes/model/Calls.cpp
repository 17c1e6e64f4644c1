// FunctionBuilder: calls of functions, marks and intrinsics.

#include "marks/Marks.h"
#include "model/Arenas.h"
#include "model/Builder.h"
#include "support/Frames.h"
#include "support/Writes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Operator.h"

using namespace llvm;
using stockade::flow::Op;

namespace stockade::model {

static bool hasMarkedContents(const Value &Pointer) {
  return any_of(Pointer.users(), [](const User *Using) {
    return isMark(*Using, MarkKind::Contents) ||
           (isa<GetElementPtrInst>(Using) && hasMarkedContents(*Using));
  });
}

/// What a pointer is that \p Cast makes from a number of unknown origin.
static Op castOf(Mark Cast, const Settings &How) {
  return is_contained(How.Trusted, Cast.Label) ? Op::Rebuilt : Op::Unknown;
}

Address FunctionBuilder::traceCall(CallBase &Call, unsigned Part, Purpose For) {
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return Part == 0 ? traceIntrinsic(*Intrinsic, For) : Address{};
  std::optional<Mark> What = markOf(Call);
  if (!What) {
    if (createsBlock(Call))
      return define({.Kind = Op::Heap,
                     .Where = site({&Call, Site::Role::Object}),
                     .Arena = arenaOfAuthor(Call)});
    return extentOf(Call.getType(), Part).second >= flow::WordSize
               ? Address{newValue()}
               : Address{};
  }
  Value *Marked = Call.getArgOperand(0);
  Address Same = trace(Marked, 0, Purpose::Addressing);
  if (What->Kind == MarkKind::Untrusted) {
    // Code that no correct run reaches has no object to hold the marked
    // contents. A bug can still reach it, so give it one.
    if (hasMarkedContents(Call))
      Same = unite({Same, define({.Kind = Op::Slot})});
    return untrust(Same, note(Call));
  }
  if (What->Kind == MarkKind::Suspect) {
    Same.Base = define({.Kind = Op::Suspect, .Source = Same.Base}).Base;
    return Same;
  }
  if (What->Kind == MarkKind::Saved || What->Kind == MarkKind::Shared)
    return traceField(Call, Same, *What);
  if (What->Kind == MarkKind::Lent)
    return traceLent(Call, Same, *What);
  if (What->Kind == MarkKind::FromAddress &&
      !Whole.Addresses.hasKnownOrigin(Marked))
    return unite({Same, define({.Kind = castOf(*What, Whole.How)})});
  return Same;
}

Address FunctionBuilder::traceField(CallBase &Call, Address Container,
                                    Mark Field) {
  std::optional<uint32_t> Number = Whole.fieldNumber(Field);
  if (!Number)
    return Container;
  Whole.Built.Program.Globals[*Number].IsOwn |= isInWorkspace(Call);
  Code.Body.push_back(
      {.Kind = Op::StandIn, .Source = Container.Base, .Index = *Number});
  return define(
      {.Kind = Op::Field, .Source = Container.Base, .Index = *Number});
}

Address FunctionBuilder::traceLent(CallBase &Call, Address Field, Mark Struct) {
  // The optimiser may merge two marks and make their operands vary.
  auto *Size = dyn_cast<ConstantInt>(Call.getArgOperand(LentSize));
  if (!Field || !Size || Whole.isRecast(Struct))
    return Field;
  return define({.Kind = Op::Lend,
                 .Source = exact(Field),
                 .Size = Size->getZExtValue(),
                 .IsOwn = Call.getArgOperand(LentIsOwn) ==
                          ConstantInt::get(Size->getType(), 1)});
}

Address FunctionBuilder::traceIntrinsic(IntrinsicInst &Call, Purpose For) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::threadlocal_address:
  case Intrinsic::launder_invariant_group:
  case Intrinsic::strip_invariant_group:
  case Intrinsic::expect:
    return trace(Call.getArgOperand(0), 0, For);
  default:
    break;
  }
  bool Computes = For == Purpose::Addressing || Call.getType()->isPointerTy();
  SmallVector<Address> Sources;
  for (Value *Operand : Call.args()) {
    if (Operand->getType()->isPtrOrPtrVectorTy() && Call.mayReadFromMemory())
      Sources.push_back(load(trace(Operand).anywhere(), flow::WordSize));
    else if (Computes)
      Sources.push_back(trace(Operand, 0, For).anywhere());
  }
  return unite(Sources);
}

Address FunctionBuilder::argument(CallBase &Call, unsigned Index, Purpose For) {
  if (auto Known = Summarised.find(&Call.getArgOperandUse(Index));
      Known != Summarised.end())
    return Known->second;
  Value *Passed = Call.getArgOperand(Index);
  bool IsWide = Passed->getType()->isSized() &&
                Layout.getTypeStoreSize(Passed->getType()) >= flow::WordSize;
  return IsWide ? traceAll(Passed, For) : Address{};
}

void FunctionBuilder::giveResult(CallBase &Call, Address Result) {
  for (unsigned Part = 0; Part < partCount(Call.getType()); ++Part)
    include(trace(&Call, Part).Base, Result);
}

/// The second argument is the size of a value that cannot hold a pointer, or 0.
void FunctionBuilder::demandProtection(CallBase &Call) {
  auto *Plain = dyn_cast<ConstantInt>(Call.getArgOperand(Call.arg_size() - 1));
  if (Address Value = trace(Call.getArgOperand(0)))
    Code.Body.push_back({.Kind = Op::Protect,
                         .Source = Value.Base,
                         .Size = Plain ? Plain->getZExtValue() : 0,
                         .Where = note(Call)});
}

void FunctionBuilder::translateCall(CallBase &Call) {
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return translateIntrinsic(*Intrinsic);
  if (Call.isInlineAsm())
    return translateAssembly(Call);
  if (std::optional<Mark> What = markOf(Call)) {
    if (What->Kind == MarkKind::Address && Whole.Addresses.isExposed(Call))
      use(Op::Expose, trace(&Call), note(Call));
    if (What->Kind == MarkKind::Indexed || What->Kind == MarkKind::Unwritten)
      use(Op::Index, trace(Call.getArgOperand(0)), note(Call));
    if (What->Kind == MarkKind::Spans && hasContainer(Call))
      use(Op::Vouch, trace(Call.getArgOperand(SpanContainer)),
          site({&Call, Site::Role::Range}));
    if (What->Kind == MarkKind::ToBytes || What->Kind == MarkKind::FromBytes) {
      // Either one shows that the program makes pointers out of bytes, though
      // the place where it does may have no mark.
      Address Rebuilt = define({.Kind = castOf(*What, Whole.How)});
      Address Bytes = trace(Call.getArgOperand(0)).anywhere();
      if (What->Kind == MarkKind::ToBytes)
        use(Op::Expose, load(Bytes, flow::WordSize), note(Call));
      else
        store(Bytes, flow::WordSize, Rebuilt);
    }
    if (What->Kind == MarkKind::Contents) {
      Address Nowhere = untrust({}, note(Call));
      for (auto [Offset, Stride] : positionsOf(Call))
        store(trace(Call.getArgOperand(0))
                  .moved(static_cast<int64_t>(Offset), Stride),
              flow::WordSize, Nowhere);
    }
    return;
  }

  const Function *Callee = asFunction(Call.getCalledOperand());
  std::optional<StringRef> Foreign = foreignCaller(Call);
  bool IsTrusted = !Foreign || is_contained(Whole.How.Trusted, *Foreign);
  if (Callee && Callee->getName().starts_with(abi::symbol::ProtectPrefix)) {
    // A breach is explained whether or not a report was asked for.
    Whole.Built.Program.WantsRoutes = true;
    return demandProtection(Call);
  }
  if (allocationKind(Call) != AllocationKind::None)
    translateAllocation(Call, allocationKind(Call), IsTrusted);
  else if (Callee && Callee->isDeclaration())
    translateLibrary(Call, *Callee, IsTrusted, !Foreign);
  else
    translateOrdinaryCall(Call, Callee, Foreign.has_value());
}

/// The released std has no marks to show which of its calls have a C ABI. It
/// makes them all in the part that talks to the system.
static bool isInStdSys(const CallBase &Call) {
  const DILocation *Frame = Call.getDebugLoc();
  return Frame && Frame->getFilename().contains("library/std/src/sys/");
}

void FunctionBuilder::translateOrdinaryCall(CallBase &Call,
                                            const Function *Callee,
                                            bool MayBeForeign) {
  flow::Statement S{.Kind = Callee ? Op::Call : Op::Dispatch,
                    .Where = site({&Call, Site::Role::Call}),
                    .IsOwn = isInWorkspace(Call),
                    .Arena = arenaOfAuthor(Call)};
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    S.Arguments.push_back(exact(argument(Call, Index, Purpose::Moving)));
  for (unsigned Part = 0; Part < partCount(Call.getType()); ++Part)
    S.Results.push_back(trace(&Call, Part).Base);

  if (Callee) {
    // An `extern` block may declare a Rust function with another type.
    S.Index = Whole.functionNumber(*Callee);
    S.Arguments.resize(Callee->arg_size(), flow::NoValue);
    S.Results.resize(partCount(Callee->getReturnType()), flow::NoValue);
  } else {
    S.Source = trace(Call.getCalledOperand()).Base;
    S.Index = Whole.signatureNumber(Call.getFunctionType());
    Sites[S.Where].MayHaveCAbi =
        MayBeForeign || (isInStdSys(Call) && !vtableOffset(Call));
    if (MayBeForeign) {
      S.How = flow::Dispatch::Foreign;
      // With no function in sight, the pointer came from somewhere unseen.
      S.Source = S.Source == flow::NoValue ? define({.Kind = Op::Unknown}).Base
                                           : S.Source;
    } else if (std::optional<int64_t> Offset = vtableOffset(Call)) {
      // The summary of formatting hides some sinks from such a call, and they
      // must not end up in a clone that was made for others.
      S.How = mayCallSink(Call, *Offset) ? flow::Dispatch::Implied
                                         : flow::Dispatch::Virtual;
      S.Offset = *Offset;
    }
  }
  Code.Body.push_back(std::move(S));
}

/// The optimiser merges the calls of two methods into one, which chooses its
/// entry. That has no one offset.
static std::optional<int64_t> offsetInTable(const Value *Entry,
                                            const DataLayout &Layout) {
  int64_t Offset = 0;
  SmallVector<const Value *> Pending{
      GetPointerBaseWithConstantOffset(Entry, Offset, Layout)};
  SmallPtrSet<const Value *, 8> Seen;
  while (!Pending.empty()) {
    const Value *Table = Pending.pop_back_val();
    if (isa<GEPOperator>(Table))
      return std::nullopt;
    if (isa<PHINode, SelectInst>(Table) && Seen.insert(Table).second)
      append_range(Pending, cast<User>(Table)->operand_values());
  }
  return Offset;
}

std::optional<int64_t> vtableOffset(const CallBase &Call) {
  const auto *Entry = dyn_cast<LoadInst>(Call.getCalledOperand());
  if (!Entry || !Entry->hasMetadata(LLVMContext::MD_invariant_load))
    return std::nullopt;
  return offsetInTable(Entry->getPointerOperand(), Call.getDataLayout());
}

void FunctionBuilder::translateIntrinsic(IntrinsicInst &Call) {
  if (auto *Copy = dyn_cast<AnyMemTransferInst>(&Call))
    return copyBlock(Copy->getRawDest(), Copy->getRawSource(),
                     Copy->getLength());
  for (const Write &Each : writesOf(Call)) {
    Address Target = trace(Each.Pointer->get()).anywhere();
    if (isa<VAStartInst, VACopyInst>(Call))
      store(Target, flow::WordSize, define({.Kind = Op::Unknown}));
    for (Use &Operand : Call.args())
      if (&Operand != Each.Pointer && Operand->getType()->isVectorTy())
        store(Target, flow::WordSize, trace(Operand));
  }
}

void FunctionBuilder::handToForeignCode(CallBase &Call) {
  flow::Site Where = note(Call);
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index) {
    Address Passed = argument(Call, Index, Purpose::Addressing);
    // The callee gets a copy of a `byval` argument, not the original.
    if (Type *Copied = Call.getParamByValType(Index))
      Passed = load(Passed, Layout.getTypeAllocSize(Copied));
    use(Op::Escape, Passed, Where);
  }
  giveResult(Call, define({.Kind = Op::Unknown}));
}

} // namespace stockade::model
