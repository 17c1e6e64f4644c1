#include "optimise/Passes.h"
#include "support/Frames.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

/// A program may depend on the same crate for its own ends.
static bool demanglesForStd(const Function &F) {
  const DISubprogram *Source = F.getSubprogram();
  return Source && isSystemSource(Source->getUnit()->getDirectory()) &&
         F.getName().contains("14rustc_demangle");
}

PreservedAnalyses SpareBacktracePass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    if (F.isDeclaration() || !demanglesForStd(F))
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
