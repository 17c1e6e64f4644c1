// Reads the text form. It also refuses what the solver takes for granted of the
// compiler, so that a slip in a text is an error and not a wrong answer.

#include "flow/File.h"
#include "flow/Line.h"
#include "flow/Syntax.h"

#include <cctype>
#include <set>
#include <utility>

namespace stockade::flow {
namespace {

template <typename T> void parseSetting(Line &In, T &Field) {
  if constexpr (std::same_as<T, bool>) {
    Field = true;
  } else if constexpr (std::same_as<T, std::vector<int64_t>>) {
    In.expect("=");
    do
      Field.push_back(In.toNumber<int64_t>(In.take("a number")));
    while (In.skip(","));
  } else if constexpr (std::same_as<T, std::string>) {
    In.expect("=");
    Field = In.unescape(In.take("a name"));
  } else if constexpr (std::same_as<T, Dispatch>) {
    In.expect("=");
    auto Found = std::ranges::find(syntax::DispatchNames, In.peek());
    if (Found == syntax::DispatchNames.end())
      In.failExpecting("a kind of dispatch");
    In.expect(*Found);
    Field = static_cast<Dispatch>(Found - syntax::DispatchNames.begin());
  } else {
    In.expect("=");
    Field = In.toNumber<T>(In.take("a number"));
  }
}

void parseAttributes(Line &In, auto &Item) {
  syntax::attributes(Item,
                     [](auto, auto &Field, auto Default) { Field = Default; });
  for (bool Found = true; std::exchange(Found, false);)
    syntax::attributes(Item, [&](std::string_view Name, auto &Field, auto) {
      if (In.skip(Name)) {
        parseSetting(In, Field);
        Found = true;
      }
    });
}

/// The values or the sites of one function. A number stands for itself, and any
/// other name gets the number after the highest so far.
class Numbering {
public:
  explicit Numbering(Names::Table &Chosen) : Chosen(Chosen) {}

  uint32_t numberOf(const Line &In, const std::string &Name) {
    if (!std::isdigit(static_cast<unsigned char>(Name.front()))) {
      auto [Entry, IsNew] = Numbers.try_emplace(Name, Count);
      if (IsNew)
        Chosen[Count++] = Name;
      return Entry->second;
    }
    auto Number = static_cast<uint32_t>(In.toNumber<int32_t>(Name));
    if (isNamed(Number))
      In.fail("number " + Name + " was given to `" + Chosen[Number] + "`");
    Count = std::max(Count, Number + 1);
    return Number;
  }

  bool isNamed(uint32_t Number) const { return Chosen.contains(Number); }
  uint32_t count() const { return Count; }

private:
  Names::Table &Chosen;
  std::map<std::string, uint32_t> Numbers;
  uint32_t Count = 0;
};

/// The globals and the functions, by the words that refer to them.
using Symbols = std::map<std::string, uint32_t>;

class FunctionParser {
public:
  FunctionParser(NamedProgram &Result, uint32_t Number)
      : Whole(Result.Whole), Spell(Whole, Result.Chosen), Number(Number),
        Values(Result.Chosen.Values[Number]),
        Sites(Result.Chosen.Sites[Number]) {}

  /// Takes what follows the function's name.
  void parseHeader(Line &In) {
    auto Declare = [&] {
      uint32_t Expected = Values.count();
      if (static_cast<uint32_t>(takeValue(In)) != Expected ||
          Values.count() == Expected)
        In.fail("parameters and results are distinct, and numbered in order");
    };
    if (Number != 0) {
      parseList(In, Declare);
      code().Parameters = Values.count();
      if (In.skip("->"))
        parseList(In, Declare);
      code().Results = Values.count() - code().Parameters;
      parseAttributes(In, code());
    }
    for (uint32_t Each = 0; Each < Values.count(); ++Each)
      (Each < code().Parameters ? Defined : Filled).insert(Each);
    if (In.skip("values"))
      parseSetting(In, code().Values);
  }

  void parseBody(const Symbols &Known) {
    for (Line &In : Body)
      code().Body.push_back(parseStatement(In, Known));
    code().Values = std::max(code().Values, Values.count());
    // The compiler leaves values that nothing fills, but they have no names.
    for (auto [Read, In] : FirstReads)
      if (Values.isNamed(Read) && !Defined.contains(Read) &&
          !Filled.contains(Read))
        In->fail(quote(Read) + " is never given anything");
  }

  std::vector<Line> Body;

private:
  Function &code() { return Whole.Functions[Number]; }
  std::string quote(Value V) const {
    return "`" + Spell.value(Number, V) + "`";
  }

  static void parseList(Line &In, auto ParseItem) {
    In.expect("(");
    if (In.skip(")"))
      return;
    do
      ParseItem();
    while (In.skip(","));
    In.expect(")");
  }

  Value takeValue(Line &In) {
    if (In.skip("_"))
      return NoValue;
    return static_cast<Value>(Values.numberOf(In, In.takeName('%', "a value")));
  }

  Value takeRead(Line &In) {
    Value Read = takeValue(In);
    FirstReads.try_emplace(Read, &In);
    return Read;
  }

  Value takeFilled(Line &In) {
    Value Target = takeValue(In);
    if (Defined.contains(Target))
      In.fail(quote(Target) + " is already defined, so nothing can add to it");
    Filled.insert(Target);
    return Target;
  }

  void define(const Line &In, Value Target) {
    if (FirstReads.contains(Target) || Filled.contains(Target) ||
        !Defined.insert(Target).second)
      In.fail(quote(Target) + " must be defined once, ahead of its uses");
  }

  static uint32_t lookUp(const Line &In, const Symbols &Known,
                         const std::string &Word) {
    auto Entry = Known.find(Word);
    if (Entry == Known.end())
      In.fail("`" + Word + "` is not declared");
    return Entry->second;
  }

  void parseOperand(Line &In, char Letter, Statement &S, const Symbols &Known) {
    switch (Letter) {
    case 'S':
      S.Source = takeRead(In);
      return;
    case 'T':
      S.Target = S.Kind == Op::Copy ? takeFilled(In) : takeRead(In);
      return;
    case 'G':
      S.Index = lookUp(In, Known, "@" + In.takeName('@', "a global"));
      return;
    case 'F':
      if (In.peek().starts_with('@'))
        In.failExpecting("a function");
      S.Index = lookUp(In, Known, In.take("a function"));
      return;
    case 'P':
      parseList(In, [&] { S.Arguments.push_back(takeRead(In)); });
      if (In.skip("->"))
        parseList(In, [&] { S.Results.push_back(takeFilled(In)); });
      return;
    default:
      In.expect(syntax::filler(Letter));
    }
  }

  Statement parseStatement(Line &In, const Symbols &Known) {
    Statement S;
    bool Defines = In.peek().starts_with('%');
    if (Defines) {
      S.Target = takeValue(In);
      In.expect("=");
    }
    auto Form =
        std::ranges::find(syntax::Forms, In.peek(), &syntax::Form::Keyword);
    if (Form == syntax::Forms.end())
      In.failExpecting("a statement");
    if (Form->Defines != Defines)
      In.fail("`" + std::string(Form->Keyword) + "` defines " +
              (Defines ? "no value" : "a value"));
    In.expect(Form->Keyword);
    S.Kind = Form->Kind;
    for (char Letter : Form->Operands)
      parseOperand(In, Letter, S, Known);
    parseAttributes(In, S);
    if (In.peek().starts_with('!'))
      S.Where = Sites.numberOf(In, In.takeName('!', "a site"));
    In.expectEnd();
    if (Defines)
      define(In, S.Target);
    check(In, S);
    return S;
  }

  void check(const Line &In, const Statement &S) const {
    if (S.Kind == Op::Copy && S.Target == NoValue)
      In.fail("`copy` needs a value to copy into");
    if (Number == 0 &&
        (S.Where != NoSite || S.Kind == Op::Call || S.Kind == Op::Dispatch))
      In.fail("`init` has neither sites nor calls");
    if (S.Kind == Op::Call &&
        (S.Arguments.size() > Whole.Functions[S.Index].Parameters ||
         S.Results.size() > Whole.Functions[S.Index].Results))
      In.fail("`" + Spell.function(S.Index) +
              "` has fewer parameters or results than this call");
  }

  Program &Whole;
  Speller Spell;
  uint32_t Number;
  Numbering Values, Sites;
  /// A value is either defined by one statement, or filled by copies and calls.
  std::set<Value> Defined, Filled;
  std::map<Value, const Line *> FirstReads;
};

/// Reads every declaration before any body, so their order is free.
class ProgramParser {
public:
  ProgramParser(std::istream &Text, const std::string &Path)
      : Text(Text), Path(Path) {
    Result.Whole.Budget = syntax::AmpleBudget;
    addFunction("");
  }

  NamedProgram run() && {
    for (Line In = nextLine(); !In.atEnd(); In = nextLine())
      parseDeclaration(In);
    for (FunctionParser &Each : Functions)
      Each.parseBody(Known);
    return std::move(Result);
  }

private:
  /// The next line that has any words, or an empty one at the end of the text.
  Line nextLine() {
    for (std::string Raw; std::getline(Text, Raw);)
      if (Line Next(Path, ++LinesRead, Raw); !Next.atEnd())
        return Next;
    return {Path, LinesRead, ""};
  }

  void declare(const Line &In, const std::string &Word, uint32_t Number) {
    if (!Known.try_emplace(Word, Number).second)
      In.fail("`" + Word + "` is declared twice");
  }

  void addFunction(const std::string &Name) {
    Result.Whole.Functions.emplace_back().Name = Name;
    Functions.emplace_back(Result, Functions.size());
  }

  void parseFunction(Line &In, FunctionParser &Parser) {
    Parser.parseHeader(In);
    if (!In.skip("{"))
      return;
    for (Line Next = nextLine();; Next = nextLine()) {
      if (Next.atEnd())
        In.fail("this `{` is never closed");
      if (Next.skip("}"))
        return Next.expectEnd();
      Parser.Body.push_back(std::move(Next));
    }
  }

  void parseDeclaration(Line &In) {
    Program &Whole = Result.Whole;
    if (In.skip("program")) {
      parseAttributes(In, Whole);
    } else if (In.skip("global")) {
      std::string Name = In.takeName('@', "a global");
      declare(In, "@" + Name, Whole.Globals.size());
      Result.Chosen.Globals[Whole.Globals.size()] = Name;
      parseAttributes(In, Whole.Globals.emplace_back());
    } else if (In.skip("init")) {
      parseFunction(In, Functions.front());
    } else if (In.skip("function")) {
      if (In.peek().starts_with('@') || In.peek() == "(")
        In.failExpecting("a function's name");
      std::string Word = In.take("a function's name");
      declare(In, Word, Functions.size());
      addFunction(Word.starts_with('#') ? "" : In.unescape(Word));
      parseFunction(In, Functions.back());
    } else {
      In.failExpecting("`program`, `global`, `init` or `function`");
    }
    In.expectEnd();
  }

  std::istream &Text;
  const std::string &Path;
  size_t LinesRead = 0;
  NamedProgram Result;
  Symbols Known;
  std::vector<FunctionParser> Functions;
};

} // namespace

NamedProgram read(const std::string &Path) {
  std::ifstream File(Path);
  // The binary form starts with a short name's length, which has a zero byte.
  std::array<char, sizeof(uint32_t)> Start{};
  File.read(Start.data(), Start.size());
  if (!File.is_open() || File.bad())
    throw ReadError(Path + ": cannot be read");
  if (!File || std::ranges::count(Start, '\0') == 0) {
    File.clear();
    if (!File.seekg(0))
      throw ReadError(Path + ": is not a regular file");
    return ProgramParser(File, Path).run();
  }
  NamedProgram Result;
  if (!load(Result.Whole, Path) || Result.Whole.Functions.empty())
    throw ReadError(Path + ": is not a whole flow");
  return Result;
}

} // namespace stockade::flow
