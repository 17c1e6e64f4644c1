#include "flow/Text.h"

#include <ostream>

namespace stockade::flow {
namespace {

const char *nameOf(Cause Why) {
  switch (Why) {
  case Cause::None:
    break;
  case Cause::Written:
    return ", written";
  case Cause::Foreign:
    return ", foreign";
  case Cause::Exposed:
    return ", exposed";
  case Cause::Crowded:
    return ", crowded";
  case Cause::Merged:
    return ", merged";
  case Cause::Indexed:
    return ", indexed";
  case Cause::Suspect:
    return ", written";
  }
  return "";
}

std::string nameOf(Classes Set) {
  std::string Text;
  for (size_t Number = 0; Number < abi::ClassNames.size(); ++Number)
    if (Set.has(static_cast<Class>(Number)))
      Text +=
          (Text.empty() ? "" : " or ") + std::string(abi::ClassNames[Number]);
  return Text;
}

class VerdictPrinter {
public:
  VerdictPrinter(std::ostream &Out, const Speller &Spell)
      : Out(Out), Spell(Spell) {}

  void print(const Verdict &Result) {
    // Unpacked, so that this stops compiling when a verdict gains a part.
    const auto &[Variants, Pools, Globals, Callbacks, Placements, Breaches,
                 Steps, IsOutOfBudget, Predictions, Merged] = Result;
    for (size_t Number = 0; Number < Variants.size(); ++Number)
      print(Number, Variants[Number]);
    for (size_t Number = 0; Number < Pools.size(); ++Number)
      Out << "pool " << Number << ':' << functions(Pools[Number]) << '\n';
    for (uint32_t Number = 0; Number < Globals.size(); ++Number) {
      Out << "global " << Spell.global(Number);
      printFate(Globals[Number]);
    }
    for (const Placement &Each : Placements)
      print(Each);
    for (uint32_t Each : Callbacks)
      Out << "callback " << Spell.function(Each) << '\n';
    for (const Breach &Each : Breaches) {
      Out << "breach at " << Spell.point(Each.Demand) << " by ";
      print(Each.Object);
    }
    for (const Prediction &Each : Predictions)
      Out << "prediction " << Spell.point(Each.Write) << ':'
          << points("", Each.Targets) << '\n';
    if (!Merged.empty())
      Out << points("merged:", Merged) << '\n';
    Out << "steps " << Steps << (IsOutOfBudget ? ", out of budget" : "")
        << '\n';
  }

private:
  std::string points(std::string Text, const std::vector<Point> &List) const {
    for (Point Each : List)
      Text += " " + (Each == Point{} ? "blob" : Spell.point(Each));
    return List.empty() ? "" : Text;
  }

  std::string functions(const std::vector<uint32_t> &Numbers) const {
    std::string Text;
    for (uint32_t Each : Numbers)
      Text += " " + Spell.function(Each);
    return Text;
  }

  void print(size_t Number, const Variant &Form) {
    Out << "variant " << Number << ": " << Spell.function(Form.Function)
        << (Form.IsOriginal ? "\n" : ", a clone\n");
    auto Start = [&](const char *Verb, Site Where) -> std::ostream & {
      return Out << "  " << Verb << ' ' << Spell.site(Form.Function, Where);
    };
    for (const Allocation &Each : Form.Allocations)
      Start("allocate", Each.Where)
          << ": " << abi::nameOf(Each.In)
          << (Each.Arena == NoArena ? ""
                                    : ", arena " + std::to_string(Each.Arena))
          << '\n';
    for (const Access &Each : Form.Accesses)
      Start("write", Each.Where)
          << ": " << nameOf(Each.Allowed)
          << (Each.EntersProtected ? ", and protected" : "")
          << (Each.IsInRegion ? ", in region\n" : "\n");
    for (const IndirectCall &Each : Form.IndirectCalls) {
      Start("dispatch", Each.Where) << ':' << functions(Each.Targets);
      if (Each.Pool != IndirectCall::NoPool)
        Out << " (pool " << Each.Pool << ')';
      Out << (Each.MayBeForeign ? " (foreign)" : "")
          << (Each.IsSuspect ? " (suspect)\n" : "\n");
    }
    for (Site Where : Form.Vouched)
      Start("vouch", Where) << '\n';
    for (const Redirect &Each : Form.Redirects)
      Start("redirect", Each.Where) << " to variant " << Each.Callee << '\n';
  }

  void printFate(const Placement &Object) {
    const Reason &Because = Object.Because;
    Out << points(" from", Because.Context) << ": " << abi::nameOf(Object.In)
        << nameOf(Because.Why);
    if (Because.Use != Point{})
      Out << " at " << Spell.point(Because.Use);
    if (Because.Origin != Point{})
      Out << ", origin " << Spell.point(Because.Origin);
    Out << points(", route", Because.Route) << '\n';
  }

  void print(const Placement &Object) {
    if (Object.Allocation == Point{})
      Out << "an object without a site";
    else
      Out << (Object.IsHeap ? "heap " : "slot ")
          << Spell.point(Object.Allocation);
    printFate(Object);
  }

  std::ostream &Out;
  const Speller &Spell;
};

} // namespace

void print(std::ostream &Out, const Verdict &Result, const Speller &Spell) {
  VerdictPrinter(Out, Spell).print(Result);
}

} // namespace stockade::flow
