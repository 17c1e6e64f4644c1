#include "lower/Census.h"

#include "support/Options.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace stockade {

void Census::save() const {
  if (Options::get().Report.empty())
    return;
  json::Object Slots;
  for (const Frame &Each : Frames)
    Slots[Each.Function] = json::Array{Each.SafeSlots, Each.UnsafeSlots};
  json::Value Whole = json::Object{
      {"slots", std::move(Slots)}, {"tests", Tests}, {"redirects", Redirects}};
  if (Error Problem = writeToOutput(Options::get().Report + ".census",
                                    [&](raw_ostream &To) {
                                      To << Whole;
                                      return Error::success();
                                    }))
    reportFatalUsageError(std::move(Problem));
}

} // namespace stockade
