#include "support/Policy.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static StringRef policyText(const Module &M) {
  const GlobalVariable *Global = M.getNamedGlobal(PolicySymbol);
  if (!Global || !Global->hasInitializer())
    return {};
  const auto *Bytes = dyn_cast<ConstantDataArray>(Global->getInitializer());
  return Bytes ? Bytes->getRawDataValues().rtrim('\0') : StringRef();
}

Policy Policy::of(const Module &M) {
  Policy Result;
  for (StringRef Line : split(policyText(M), '\n')) {
    auto [Key, Value] = Line.split('=');
    if (Key == "violation")
      Result.Audit = Value == "audit";
    if (Key == "confinement" && Value == "mask")
      Result.Form = Confinement::Mask;
    if (Key == "confinement" && Value == "segue")
      Result.Form = Confinement::Segue;
    if (Key == "region-size" && (Value.getAsInteger(10, Result.RegionSize) ||
                                 !isPowerOf2_64(Result.RegionSize)))
      reportFatalUsageError("stockade: region-size is not a power of two: " +
                            Value);
  }
  return Result;
}

} // namespace stockade
