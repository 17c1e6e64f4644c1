#include "support/LibcEffects.h"

#include "support/LibcTable.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

#include <linux/futex.h>
#include <sys/syscall.h>

using namespace llvm;

namespace stockade {

/// The libc name that \p Callee stands for, or nothing if the module has a
/// function of its own by that name.
static StringRef libcName(const Function &Callee) {
  if (!Callee.isDeclarationForLinker())
    return {};
  StringRef Name = GlobalValue::dropLLVMManglingEscape(Callee.getName());
  if (Name.consume_front("__stockade_"))
    Name.consume_front("safe_");
  return Name;
}

static const LibcFunction *byName(const StringMap<LibcFunction> &Table,
                                  StringRef Name) {
  auto Found = Table.find(Name);
  return Found == Table.end() ? nullptr : &Found->second;
}

/// The entry for the constant in argument \p Arg. A choice between constants
/// has one if none of them writes.
static const LibcFunction *byArgument(const LibcTable::ByNumber &Table,
                                      const CallBase &Call, unsigned Arg,
                                      uint32_t Mask = UINT32_MAX) {
  auto Find = [&](const Value *V) -> const LibcFunction * {
    const auto *Number = dyn_cast<ConstantInt>(V);
    if (!Number)
      return nullptr;
    auto Found = Table.find(Number->getLimitedValue() & Mask);
    return Found == Table.end() ? nullptr : &Found->second;
  };
  if (Arg >= Call.arg_size())
    return nullptr;
  const auto *Choice = dyn_cast<SelectInst>(Call.getArgOperand(Arg));
  if (!Choice)
    return Find(Call.getArgOperand(Arg));
  const LibcFunction *First = Find(Choice->getTrueValue());
  const LibcFunction *Second = Find(Choice->getFalseValue());
  return First && Second && First->Writes.empty() && Second->Writes.empty()
             ? First
             : nullptr;
}

static const LibcFunction *systemCall(const CallBase &Call) {
  const LibcTable &Table = LibcTable::get();
  if (Call.arg_empty())
    return nullptr;
  const auto *Number = dyn_cast<ConstantInt>(Call.getArgOperand(0));
  if (Number && Number->equalsInt(SYS_futex))
    return byArgument(Table.FutexOperations, Call, 2, FUTEX_CMD_MASK);
  return byArgument(Table.SystemCalls, Call, 0);
}

static bool hasHarmlessFormat(const CallBase &Call, unsigned Arg) {
  StringRef Rest;
  if (Arg >= Call.arg_size() ||
      !getConstantStringInfo(Call.getArgOperand(Arg), Rest))
    return false;
  while (Rest.contains('%')) {
    Rest = Rest.split('%').second.ltrim(FormatModifiers);
    if (Rest.starts_with("n"))
      return false;
    Rest.consume_front("%");
  }
  return true;
}

/// The table for the commands of \p Name, if it takes one, and their argument.
static std::pair<const LibcTable::ByNumber *, unsigned>
commandTable(StringRef Name) {
  const LibcTable &Table = LibcTable::get();
  if (Name == "fcntl" || Name == "fcntl64")
    return {&Table.FcntlCommands, 1};
  if (Name == "ioctl")
    return {&Table.IoctlRequests, 1};
  if (Name == "prctl")
    return {&Table.PrctlOptions, 0};
  return {nullptr, 0};
}

static const LibcFunction *resolve(const CallBase &Call,
                                   const Function &Callee) {
  StringRef Name = libcName(Callee);
  if (Name == "syscall")
    return systemCall(Call);
  if (auto [Commands, Arg] = commandTable(Name); Commands)
    return byArgument(*Commands, Call, Arg);
  if (const LibcFunction *Printer = lookupPrintf(Callee))
    return Printer->Format && hasHarmlessFormat(Call, *Printer->Format)
               ? Printer
               : nullptr;
  return lookupLibc(Callee);
}

bool LibcWrite::fits(const CallBase &Call) const {
  auto IsWord = [&](unsigned Index) {
    return Index < Call.arg_size() &&
           Call.getArgOperand(Index)->getType()->isIntOrPtrTy();
  };
  bool UsesNext = Size == Extent::Product || Size == Extent::BoundedAppend;
  return IsWord(Arg) && (Size == Extent::Constant || IsWord(Operand)) &&
         (!UsesNext || IsWord(Operand + 1));
}

const LibcFunction *lookupLibc(const CallBase &Call) {
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  const LibcFunction *Effects = Callee ? resolve(Call, *Callee) : nullptr;
  if (Effects && all_of(Effects->Writes, [&](const LibcWrite &Written) {
        return Written.fits(Call);
      }))
    return Effects;
  return nullptr;
}

const LibcFunction *lookupLibc(const Function &Callee) {
  return lookupLibc(libcName(Callee));
}

const LibcFunction *lookupLibc(StringRef Name) {
  return byName(LibcTable::get().Functions, Name);
}

const LibcFunction *lookupPrintf(const Function &Callee) {
  return byName(LibcTable::get().Printers, libcName(Callee));
}

LibcCommands commandsOf(const Function &Callee) {
  auto [Commands, Arg] = commandTable(libcName(Callee));
  if (!Commands || Arg >= Callee.arg_size() ||
      !Callee.getArg(Arg)->getType()->isIntegerTy())
    return {};
  return {Arg, SmallVector<uint64_t>(make_first_range(*Commands))};
}

} // namespace stockade
