#include "lower/Census.h"
#include "report/Passes.h"
#include "report/Save.h"

#include "llvm/Support/JSON.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses SaveCensusPass::run(Module &M,
                                      ModuleAnalysisManager &Analyses) {
  const Census &Counted = carried<Census>(M, Analyses);
  json::Object Slots;
  for (const Census::Frame &Each : Counted.Frames)
    Slots[Each.Function] = json::Array{Each.SafeSlots, Each.UnsafeSlots};
  json::Value Whole = json::Object{{"slots", std::move(Slots)},
                                   {"tests", Counted.Tests},
                                   {"redirects", Counted.Redirects}};
  saveReportFile(".census", [&](raw_ostream &Out) { Out << Whole; });
  return PreservedAnalyses::all();
}

} // namespace stockade
