#include "confine/Passes.h"
#include "confine/Sites.h"
#include "support/Annotations.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses ConfineCallsPass::run(Module &M, ModuleAnalysisManager &) {
  SiteTable Sites(M);
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F)) {
      SmallVector<uint32_t> Tags = takeAcceptedTags(*Call);
      if (Tags.empty() || !Call->isIndirectCall())
        continue;
      bool HasCAbi = Tags.front() == abi::CTag;
      Tags.push_back(0);
      Constant *List = Sites.intern(
          ConstantDataArray::get(M.getContext(), Tags), "stockade.tags");
      IRBuilder<> B(Call);
      TargetCheck::create(B, Call->getCalledOperand(), List, HasCAbi,
                          Sites.siteOf(*Call, abi::Access::Call));
    }
  return PreservedAnalyses::none();
}

} // namespace stockade
