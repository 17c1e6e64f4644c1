#include "classify/Explain.h"

#include "support/Diagnostics.h"
#include "support/Frames.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Instructions.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stockade {

Instruction *instructionAt(const model::Model &In, flow::Point Where) {
  return Where.Where == flow::NoSite ? nullptr
                                     : In.Sites[Where.Function][Where.Where].At;
}

std::string explain(const model::Model &In, const flow::Placement &Object) {
  std::string Text;
  auto Line = [&](flow::Point Where, StringRef What) {
    const Instruction *At = instructionAt(In, Where);
    Text +=
        formatv("  {0} {1}\n", At ? "--> " + positionOf(*At) + ":" : "=", What);
  };
  flow::Point Made = Object.Allocation;
  for (flow::Point Caller : Object.Because.Context)
    if (const Instruction *At = instructionAt(In, Made);
        At && !isa<AllocaInst>(At) && !userFrame(*At))
      Made = Caller;
  if (instructionAt(In, Made))
    Line(Made, "the object is allocated here");

  for (flow::Point Call : Object.Because.Route)
    if (const Instruction *At = instructionAt(In, Call);
        At && userFrame(*At) && Call != Made)
      Line(Call, "it passes through this call");

  const std::string &Blamed =
      In.Program.Functions[Object.Because.Use.Function].Name;
  std::string Within = Blamed.empty() ? "" : ", in `" + demangle(Blamed) + "`";
  switch (Object.Because.Why) {
  case flow::Cause::Written:
    Line(Object.Because.Origin,
         "an unsafe operation makes a pointer to it untrusted");
    Line(Object.Because.Use, "it may be written or freed through that pointer");
    break;
  case flow::Cause::Foreign:
    Line(Object.Because.Use, "foreign code can reach it");
    break;
  case flow::Cause::Exposed:
    Line(Object.Because.Use, "its address becomes an integer that may be "
                             "turned back into a pointer");
    break;
  case flow::Cause::Crowded:
    Line({}, "the analysis could not keep it apart from the many other objects "
             "that one pointer reaches" +
                 Within);
    break;
  case flow::Cause::Merged:
    Line({},
         "it is stored among objects that the analysis could not keep apart" +
             Within);
    break;
  case flow::Cause::Indexed:
  case flow::Cause::Suspect:
  case flow::Cause::None:
    break;
  }
  return Text;
}

} // namespace stockade
