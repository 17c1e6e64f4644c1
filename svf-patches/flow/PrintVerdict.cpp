#include "flow/Text.h"

#include <ostream>

namespace stockade::flow {
namespace {

const char *nameOf(Cause Why) {
  switch (Why) {
  case Cause::None:
    break;
  case Cause::Written:
    return "unsafe, written";
  case Cause::Foreign:
    return "unsafe, foreign";
  case Cause::Exposed:
    return "unsafe, exposed";
  case Cause::Crowded:
    return "unsafe, crowded";
  case Cause::Merged:
    return "unsafe, merged";
  }
  return "safe";
}

class VerdictPrinter {
public:
  VerdictPrinter(std::ostream &Out, const Speller &Spell)
      : Out(Out), Spell(Spell) {}

  void print(const Verdict &Result) {
    // Unpacked, so that this stops compiling when a verdict gains a part.
    const auto &[Variants, Globals, Callbacks, Placements, Breaches, Steps,
                 Predictions, Merged] = Result;
    for (size_t Number = 0; Number < Variants.size(); ++Number)
      print(Number, Variants[Number]);
    for (uint32_t Number = 0; Number < Globals.size(); ++Number) {
      Out << "global " << Spell.global(Number);
      print(Globals[Number]);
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
    Out << "steps " << Steps << '\n';
  }

private:
  std::string points(std::string Text, const std::vector<Point> &List) const {
    for (Point Each : List)
      Text += " " + (Each == Point{} ? "blob" : Spell.point(Each));
    return List.empty() ? "" : Text;
  }

  void print(size_t Number, const Variant &Form) {
    Out << "variant " << Number << ": " << Spell.function(Form.Function)
        << (Form.IsOriginal ? "\n" : ", a clone\n");
    auto PrintSites = [&](std::string Text, const std::vector<Site> &Sites) {
      for (Site Each : Sites)
        Text += " " + Spell.site(Form.Function, Each);
      Out << (Sites.empty() ? "" : Text + '\n');
    };
    PrintSites("  affected", Form.Affected);
    PrintSites("  in-region", Form.InRegion);
    for (const Redirect &Each : Form.Redirects)
      Out << "  redirect " << Spell.site(Form.Function, Each.Where)
          << " to variant " << Each.Callee << '\n';
  }

  void print(const Reason &Because) {
    Out << points(" from", Because.Context) << ": " << nameOf(Because.Why);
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
    print(Object.Because);
  }

  std::ostream &Out;
  const Speller &Spell;
};

} // namespace

void print(std::ostream &Out, const Verdict &Result, const Speller &Spell) {
  VerdictPrinter(Out, Spell).print(Result);
}

} // namespace stockade::flow
