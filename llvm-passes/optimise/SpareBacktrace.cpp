#include "optimise/Passes.h"
#include "support/Frames.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

/// Whether \p F is part of the released std's code for naming the frames of a
/// backtrace. A program may depend on the same crates for its own ends.
static bool namesFrames(const Function &F) {
  static constexpr std::array Modules{
      "12backtrace_rs9symbolize", "5gimli",  "9addr2line",   "6object",
      "14rustc_demangle",         "6adler2", "11miniz_oxide"};
  const DISubprogram *Source = F.getSubprogram();
  return Source && isSystemSource(Source->getUnit()->getDirectory()) &&
         any_of(Modules,
                [&](StringRef Name) { return F.getName().contains(Name); });
}

PreservedAnalyses SpareBacktracePass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    if (F.isDeclaration() || !namesFrames(F))
      continue;
    for (Attribute::AttrKind Contrary :
         {Attribute::AlwaysInline, Attribute::MinSize,
          Attribute::OptimizeForSize})
      F.removeFnAttr(Contrary);
    F.addFnAttr(Attribute::NoInline);
    F.addFnAttr(Attribute::OptimizeNone);
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
