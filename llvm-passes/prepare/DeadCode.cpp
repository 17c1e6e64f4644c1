#include "prepare/Passes.h"
#include "support/Annotations.h"

#include "llvm/Transforms/IPO/GlobalDCE.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses RemoveDeadCodePass::run(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  SmallVector<std::pair<Function *, GlobalValue::LinkageTypes>> Kept;
  for (Function &F : M) {
    if (F.hasFnAttribute(AllocatorAttr)) {
      Kept.emplace_back(&F, F.getLinkage());
      F.setLinkage(GlobalValue::ExternalLinkage);
    }
  }
  PreservedAnalyses Preserved = GlobalDCEPass().run(M, Analyses);
  for (auto [F, Linkage] : Kept)
    F->setLinkage(Linkage);
  return Preserved;
}

} // namespace stockade
