#include "support/Options.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace stockade {

static cl::list<std::string> FromCommandLine(
    "stockade-option", cl::desc("Sets one of Stockade's options"),
    cl::value_desc("name=value"), cl::callback([](const std::string &Setting) {
      auto [Name, Value] = StringRef(Setting).split('=');
      Options::get().set(Name, Value);
    }));

Options &Options::get() {
  static Options Only;
  return Only;
}

static bool parse(StringRef Name, abi::Confinement &Form) {
  const auto *Found = find(abi::ConfinementNames, Name);
  Form = static_cast<abi::Confinement>(Found - abi::ConfinementNames.begin());
  return Found != abi::ConfinementNames.end();
}

void Options::set(StringRef Name, StringRef Value) {
  bool IsBad = false;
  if (Name == "stamp")
    Stamp = Value;
  else if (Name == "region-size")
    IsBad = Value.getAsInteger(10, RegionSize) || !isPowerOf2_64(RegionSize);
  else if (Name == "slot-size")
    IsBad = Value.getAsInteger(10, SlotSize) || !isPowerOf2_64(SlotSize);
  else if (Name == "confinement")
    IsBad = !parse(Value, Confinement);
  else if (Name == "aborts")
    Aborts = Value == "true";
  else if (Name == "library")
    IsLibrary = Value == "true";
  else if (Name == "one-site")
    OneSite = Value;
  else if (Name == "program")
    Program = Value;
  else if (Name == "solver")
    Solver = Value;
  else if (Name == "std")
    Std = Value;
  else if (Name == "report")
    Report = Value;
  else if (Name == "trusted")
    Trusted.emplace_back(Value);
  else if (Name == "budget")
    IsBad = Value.getAsInteger(10, Budget);
  else if (Name == "min-safe-percent")
    IsBad = Value.getAsInteger(10, MinSafePercent);
  else if (Name == "drop-debug-info")
    DropDebugInfo = Value == "true";
  else if (Name == "check-analysis")
    CheckAnalysis = Value == "true";
  else if (Name == "thresholds")
    IsBad = !Limits.set(Value);
  else
    IsBad = true;
  HasArenas = SlotSize != 0;
  if (IsBad)
    reportFatalUsageError("stockade: bad option " + Name + "=" + Value);
}

} // namespace stockade

extern "C" void stockade_set_option(const char *Name, const char *Value) {
  stockade::Options::get().InRustc = true;
  stockade::Options::get().set(Name, Value);
}
