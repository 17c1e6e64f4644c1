#include "flow/Syntax.h"
#include "flow/Text.h"

#include <numeric>
#include <ostream>
#include <utility>

namespace stockade::flow {
namespace {

template <typename T> void printSetting(std::ostream &Out, const T &Field) {
  if constexpr (std::same_as<T, std::vector<int64_t>>) {
    char Before = '=';
    for (int64_t Each : Field)
      Out << std::exchange(Before, ',') << Each;
  } else if constexpr (std::same_as<T, std::string>) {
    Out << '=' << escape(Field);
  } else if constexpr (std::same_as<T, Dispatch>) {
    Out << '=' << syntax::DispatchNames.at(static_cast<size_t>(Field));
  } else if constexpr (!std::same_as<T, bool>) {
    Out << '=' << Field;
  }
}

void printAttributes(std::ostream &Out, const auto &Item) {
  syntax::attributes(Item, [&](auto Name, const auto &Field, auto Default) {
    if (Field != Default)
      printSetting(Out << ' ' << Name, Field);
  });
}

/// The number of values that a parser would count.
uint32_t valuesMentioned(const Function &Code) {
  auto Highest = static_cast<Value>(Code.Parameters + Code.Results) - 1;
  for (const Statement &S : Code.Body) {
    Highest = std::max({Highest, S.Target, S.Source});
    for (const auto *List : {&S.Arguments, &S.Results})
      for (Value Each : *List)
        Highest = std::max(Highest, Each);
  }
  return Highest + 1;
}

class FunctionPrinter {
public:
  FunctionPrinter(std::ostream &Out, const Speller &Spell, uint32_t Number)
      : Out(Out), Spell(Spell), Number(Number) {}

  void print(const Function &Code) {
    if (Number == 0) {
      Out << "\ninit";
    } else {
      std::vector<Value> Parameters(Code.Parameters), Results(Code.Results);
      std::iota(Parameters.begin(), Parameters.end(), 0);
      std::iota(Results.begin(), Results.end(), Code.Parameters);
      Out << "\nfunction " << Spell.function(Number);
      printPorts(Parameters, Results);
      printAttributes(Out, Code);
    }
    if (Code.Values != valuesMentioned(Code))
      Out << " values=" << Code.Values;
    Out << (Code.Body.empty() ? "\n" : " {\n");
    for (const Statement &S : Code.Body)
      print(S);
    Out << (Code.Body.empty() ? "" : "}\n");
  }

private:
  void printList(const std::vector<Value> &List) {
    Out << '(';
    const char *Separator = "";
    for (Value Each : List)
      Out << std::exchange(Separator, ", ") << Spell.value(Number, Each);
    Out << ')';
  }

  void printPorts(const std::vector<Value> &Arguments,
                  const std::vector<Value> &Results) {
    printList(Arguments);
    if (!Results.empty()) {
      Out << " -> ";
      printList(Results);
    }
  }

  std::string operand(char Letter, const Statement &S) const {
    switch (Letter) {
    case 'S':
      return Spell.value(Number, S.Source);
    case 'T':
      return Spell.value(Number, S.Target);
    case 'G':
      return Spell.global(S.Index);
    case 'F':
      return Spell.function(S.Index);
    default:
      return std::string(syntax::filler(Letter));
    }
  }

  void print(const Statement &S) {
    const syntax::Form &Form = syntax::formOf(S.Kind);
    Out << "  ";
    if (Form.Defines)
      Out << Spell.value(Number, S.Target) << " = ";
    Out << Form.Keyword;
    for (char Letter : Form.Operands) {
      if (Letter == 'P')
        printPorts(S.Arguments, S.Results);
      else
        Out << ' ' << operand(Letter, S);
    }
    printAttributes(Out, S);
    if (S.Where != NoSite)
      Out << ' ' << Spell.site(Number, S.Where);
    Out << '\n';
  }

  std::ostream &Out;
  const Speller &Spell;
  uint32_t Number;
};

} // namespace

void print(std::ostream &Out, const Program &Whole, const Speller &Spell) {
  printAttributes(Out << "program", Whole);
  Out << '\n';
  for (uint32_t Number = 0; Number < Whole.Globals.size(); ++Number) {
    printAttributes(Out << "global " << Spell.global(Number),
                    Whole.Globals[Number]);
    Out << '\n';
  }
  for (uint32_t Number = 0; Number < Whole.Functions.size(); ++Number)
    FunctionPrinter(Out, Spell, Number).print(Whole.Functions[Number]);
}

} // namespace stockade::flow
