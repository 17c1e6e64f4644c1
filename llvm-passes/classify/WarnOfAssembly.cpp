#include "classify/Classification.h"
#include "classify/Passes.h"
#include "support/Diagnostics.h"
#include "support/Frames.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace llvm;

namespace stockade {

PreservedAnalyses WarnOfAssemblyPass::run(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  const model::Model &Modelled = carried<Classification>(M, Analyses).Modelled;
  // Cargo compiles each dependency in its own folder.
  std::map<StringRef, std::set<std::string>> ByFolder;
  for (CallBase *Call : Modelled.WritingAssembly) {
    const DILocation *Frame = userFrame(*Call);
    ByFolder[Frame ? Frame->getDirectory() : ""].insert(positionOf(*Call));
  }
  for (const auto &Positions : make_second_range(ByFolder))
    warn(M.getContext(),
         "inline assembly that may write memory is not confined: " +
             *Positions.begin() +
             (Positions.size() > 1
                  ? formatv(" and {0} more", Positions.size() - 1).str()
                  : ""));
  return PreservedAnalyses::all();
}

} // namespace stockade
