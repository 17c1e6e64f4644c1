#include "assembly/Template.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace stockade {

const InlineAsm *assemblyOf(const CallBase &Call) {
  return dyn_cast<InlineAsm>(Call.getCalledOperand());
}

SmallVector<AssemblyOperand> operandsOf(const CallBase &Call) {
  SmallVector<AssemblyOperand> Operands;
  unsigned Arg = 0, Result = 0;
  for (const InlineAsm::ConstraintInfo &Each :
       assemblyOf(Call)->ParseConstraints()) {
    Type *Held = Call.getType();
    Value *Passed = Each.hasArg() ? Call.getArgOperand(Arg++) : nullptr;
    if (Passed)
      Held = Passed->getType();
    else if (Each.Type == InlineAsm::isOutput && Held->isStructTy())
      Held = Held->getStructElementType(Result++);
    if (Each.Type != InlineAsm::isClobber)
      Operands.push_back({Each, Held, Passed});
  }
  return Operands;
}

/// Only the registers a to d have names of every width, and an instruction that
/// needs a particular register needs one of those.
static std::string generalRegister(StringRef Code, char Modifier,
                                   uint64_t Bits) {
  char Letter = 'b';
  if (is_contained<StringRef>({"{ax}", "{cx}", "{dx}"}, Code))
    Letter = Code[1];
  if (!StringRef("bhwkq").contains(Modifier))
    Modifier = StringRef("bwkq")[Log2_64(std::clamp<uint64_t>(Bits / 8, 1, 8))];
  switch (Modifier) {
  case 'b':
    return {Letter, 'l'};
  case 'h':
    return {Letter, 'h'};
  case 'w':
    return {Letter, 'x'};
  default:
    return {Modifier == 'k' ? 'e' : 'r', Letter, 'x'};
  }
}

static std::string anyRegister(StringRef Code, char Modifier, uint64_t Bits) {
  if (Code == "k" || Code == "Yk" || Code.starts_with("{k"))
    return "k1";
  if (Code == "y")
    return "mm0";
  if (is_contained<StringRef>({"f", "t", "u"}, Code) || Code.starts_with("{st"))
    return "st";
  if (!is_contained<StringRef>({"x", "v", "Yz"}, Code) && !Code.contains("mm"))
    return generalRegister(Code, Modifier, Bits);
  if (Modifier == 'g' || (!Modifier && Bits > 256))
    return "zmm0";
  return Modifier == 't' || (!Modifier && Bits > 128) ? "ymm0" : "xmm0";
}

static std::string standIn(const CallBase &Call,
                           ArrayRef<AssemblyOperand> Operands, size_t Number,
                           char Modifier) {
  bool IsIntel = assemblyOf(Call)->getDialect() == InlineAsm::AD_Intel;
  auto Address = [&](StringRef Base) {
    return (IsIntel ? "[" + Base + "]" : "(" + Base + ")").str();
  };
  const auto &[Constraint, Held, Passed] = Operands[Number];
  StringRef Code = Constraint.Codes.empty() ? "" : Constraint.Codes[0].c_str();
  Code.consume_front("^");
  if (size_t Tied = 0; !Code.getAsInteger(10, Tied) && Tied < Number)
    return standIn(Call, Operands, Tied, Modifier);
  if (Constraint.isIndirect)
    return Address(Constraint.Type == InlineAsm::isOutput ? DeclaredOutput
                                                          : "stockade.input");
  if (Constraint.Type == InlineAsm::isLabel || Modifier == 'l')
    return "stockade.label";
  if (Code == "p" || Modifier == 'a')
    return Address(IsIntel ? "rbx" : "%rbx");
  if (Code.size() == 1 && StringRef("insXeZIJKLMNO").contains(Code[0])) {
    const auto *Known = dyn_cast_or_null<ConstantInt>(Passed);
    bool IsBare = IsIntel || StringRef("cnpP").contains(Modifier);
    return (IsBare ? "" : "$") +
           (Known ? itostr(Known->getSExtValue()) : "stockade.symbol");
  }
  uint64_t Bits =
      Held->isSized() ? Call.getDataLayout().getTypeSizeInBits(Held) : 64;
  return (IsIntel || Modifier == 'V' ? "" : "%") +
         anyRegister(Code, Modifier, Bits);
}

/// Reads what follows a `$`: `N`, `{N}`, `{N:modifier}` or `{:name}`.
static std::string expandOperand(const CallBase &Call,
                                 ArrayRef<AssemblyOperand> Operands,
                                 StringRef &Rest) {
  size_t Number = SIZE_MAX;
  StringRef Modifier;
  if (Rest.consume_front("{")) {
    StringRef Inside;
    std::tie(Inside, Rest) = Rest.split('}');
    std::tie(Inside, Modifier) = Inside.split(':');
    Inside.getAsInteger(10, Number);
  } else {
    Rest.consumeInteger(10, Number);
  }
  if (Number < Operands.size())
    return standIn(Call, Operands, Number, Modifier.empty() ? 0 : Modifier[0]);
  return Modifier == "comment" ? "#" : Modifier == "private" ? ".L" : "0";
}

std::string instantiate(const CallBase &Call) {
  const InlineAsm &Assembly = *assemblyOf(Call);
  SmallVector<AssemblyOperand> Operands = operandsOf(Call);
  std::string Text;
  // `$(a$|b$)` gives the text for each dialect in turn.
  std::optional<unsigned> Variant;
  for (StringRef Rest = Assembly.getAsmString(); !Rest.empty();) {
    std::string Next;
    if (Rest.consume_front("$("))
      Variant = 0;
    else if (Rest.consume_front("$|"))
      Variant = Variant.value_or(0) + 1;
    else if (Rest.consume_front("$)"))
      Variant.reset();
    else if (Rest.consume_front("$$"))
      Next = "$";
    else if (Rest.consume_front("$"))
      Next = expandOperand(Call, Operands, Rest);
    else
      Next = std::exchange(Rest, Rest.drop_front()).front();
    if (!Variant || *Variant == Assembly.getDialect())
      Text += Next;
  }
  return Text;
}

std::optional<uint64_t> maskInAssembly(const Value &Result) {
  const auto *Field = dyn_cast<ExtractValueInst>(&Result);
  const auto *Call =
      dyn_cast<CallInst>(Field ? Field->getAggregateOperand() : &Result);
  const InlineAsm *Assembly = Call ? assemblyOf(*Call) : nullptr;
  if (!Assembly || Assembly->getDialect() != InlineAsm::AD_ATT ||
      (Field && Field->getIndices().front() != 0) ||
      Result.getType()->getScalarSizeInBits() < 32)
    return std::nullopt;
  // Writing the low half of a register clears the rest.
  static const Regex Form(R"(^and[lq]? \$\$([0-9a-fx]+), ?\$(0|\{0:[kq]\})$)");
  SmallVector<StringRef> Parts;
  uint64_t Mask = 0;
  if (!Assembly->getConstraintString().starts_with("=r,") ||
      !Form.match(Assembly->getAsmString().trim(), &Parts) ||
      Parts[1].getAsInteger(0, Mask) || !isUInt<31>(Mask))
    return std::nullopt;
  return Mask;
}

} // namespace stockade
