#include "support/Thresholds.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace stockade {

static constexpr std::pair<StringLiteral, uint64_t Thresholds::*> Fields[] = {
    {"shared-by-type", &Thresholds::SharedByType},
    {"most-searched", &Thresholds::MostSearched},
    {"largest-inlined", &Thresholds::LargestInlined},
    {"longest-loop", &Thresholds::LongestLoop},
    {"most-copied", &Thresholds::MostCopied}};

bool Thresholds::set(StringRef List) {
  for (StringRef Setting : split(List, ',')) {
    if (Setting.consume_front("solver.")) {
      OfSolver.emplace_back(Setting);
      continue;
    }
    auto [Wanted, Number] = Setting.split('=');
    bool IsSet = false;
    for (auto [Name, Field] : Fields)
      if (Wanted == Name || Wanted == "all")
        IsSet = !Number.getAsInteger(10, this->*Field);
    if (!IsSet)
      return false;
  }
  return true;
}

} // namespace stockade
