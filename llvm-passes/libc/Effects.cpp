#include "libc/Effects.h"

#include "abi/Abi.h"
#include "marks/Marks.h"
#include "support/Runtime.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace stockade {

/// The answers must be the same before and after the marks are removed.
static const Value &unmarked(const Value &Marked) {
  return markOf(Marked) ? unmarked(*cast<CallBase>(Marked).getArgOperand(0))
                        : Marked;
}

const LibcFunction *lookupLibc(const Function &Callee) {
  if (!Callee.isDeclarationForLinker())
    return nullptr;
  StringRef Name = GlobalValue::dropLLVMManglingEscape(Callee.getName());
  if (const LibcFunction *Entry = lookupLibc(Name))
    return Entry;
  if (Name.consume_front(abi::symbol::ArenaPrefix))
    return lookupLibc(Name.split('_').second);
  if (!Name.consume_front(abi::symbol::SafePrefix) &&
      !Name.consume_front(abi::symbol::HeldPrefix) &&
      !Name.consume_front(abi::symbol::Prefix))
    return nullptr;
  return lookupLibc(Name);
}

static const LibcFunction *calleeOf(const CallBase &Call) {
  // Two crates may declare one function with different types, which
  // getCalledFunction would take for an indirect call.
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  return Callee ? lookupLibc(*Callee) : nullptr;
}

bool callsLibcWith(const CallBase &Call, LibcFunction::Trait Trait) {
  const LibcFunction *Entry = calleeOf(Call);
  return Entry && Entry->has(Trait);
}

/// The case for \p Selector, or null if that is known only at run time.
static const LibcFunction *caseFor(const LibcChoice &Choice,
                                   const Value &Selector) {
  if (const auto *Either = dyn_cast<SelectInst>(&Selector)) {
    const LibcFunction *First = caseFor(Choice, *Either->getTrueValue());
    return First == caseFor(Choice, *Either->getFalseValue()) ? First : nullptr;
  }
  const auto *Number = dyn_cast<ConstantInt>(&unmarked(Selector));
  if (!Number)
    return nullptr;
  for (const LibcCase &Case : Choice.Cases)
    if (Case.Number == (Number->getLimitedValue() & Choice.Mask))
      return Case.Then;
  return Choice.Otherwise;
}

SmallVector<unsigned> argumentsUsed(const LibcFunction &Entry) {
  SmallVector<unsigned> Used;
  if (Entry.Choice)
    Used.push_back(Entry.Choice->Arg);
  for (const LibcEffect &Effect : Entry.Effects) {
    Used.push_back(Effect.Arg);
    for (LibcStep Step : Effect.Extent)
      if (Step.Does == LibcStep::Op::Argument)
        Used.push_back(Step.Operand);
  }
  return Used;
}

bool fits(const CallBase &Call, const LibcFunction &Entry) {
  const LibcEffect *Format = Entry.find(LibcEffect::Prints);
  // Old programs have a `dprintf` of their own, which starts with the format.
  if (Format && Format->Arg >= Call.getFunctionType()->getNumParams())
    return false;
  return all_of(argumentsUsed(Entry), [&](unsigned Arg) {
    return Arg < Call.arg_size() &&
           Call.getArgOperand(Arg)->getType()->isIntOrPtrTy();
  });
}

const LibcFunction *lookupLibc(const CallBase &Call) {
  const LibcFunction *Entry = calleeOf(Call);
  while (Entry && fits(Call, *Entry)) {
    const LibcChoice *Choice = Entry->Choice;
    const LibcFunction *Case =
        Choice ? caseFor(*Choice, *Call.getArgOperand(Choice->Arg)) : nullptr;
    if (!Case)
      return Entry;
    Entry = fits(Call, *Case) ? Case : Choice->Otherwise;
  }
  return nullptr;
}

const Function *definedCallback(const Value &Callback) {
  const auto *F = dyn_cast<Function>(&unmarked(Callback));
  return F && !F->isDeclarationForLinker() ? F : nullptr;
}

bool mayConvert(const Value &Format, StringRef Conversions) {
  StringRef Rest;
  if (!getConstantStringInfo(&unmarked(Format), Rest))
    return true;
  while (Rest.contains('%')) {
    Rest = Rest.split('%').second;
    if (Rest.consume_front("%"))
      continue;
    // Up to a letter that certainly ends the conversion.
    size_t End = Rest.find_first_of("cdiopsuxXefgEFG");
    if (Rest.find_first_of(Conversions) <= std::min(End, Rest.size()))
      return true;
  }
  return false;
}

bool needsGate(const CallBase &Call, const LibcFunction &Entry) {
  // C that wraps a function by its second name must not be sent to the first.
  if (!Entry.SameAs.empty() && isSeparatelyCompiled(*Call.getModule()))
    return true;
  if (const LibcEffect *Callback = Entry.find(LibcEffect::Calls))
    return !definedCallback(*Call.getArgOperand(Callback->Arg));
  if (const LibcEffect *Format = Entry.find(LibcEffect::Prints))
    return !Entry.has(LibcFunction::StandIn) &&
           mayConvert(*Call.getArgOperand(Format->Arg), "n");
  return Entry.has(LibcFunction::Gated) || Entry.Choice;
}

std::optional<uint64_t> constantExtent(const CallBase &Call,
                                       const LibcEffect &Effect) {
  using enum LibcStep::Op;
  if (Effect.Extent.empty())
    return std::nullopt;
  uint64_t Product = 1;
  for (LibcStep Step : Effect.Extent) {
    const auto *Count =
        Step.Does == Argument
            ? dyn_cast<ConstantInt>(Call.getArgOperand(Step.Operand))
            : nullptr;
    if (Count || Step.Does == Constant)
      Product = SaturatingMultiply(Product, Count ? Count->getLimitedValue()
                                                  : Step.Operand);
    else if (!is_contained({Multiply, AsInt, AsUint, AsLong}, Step.Does))
      return std::nullopt;
  }
  return Product;
}

} // namespace stockade
