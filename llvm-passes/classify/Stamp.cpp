#include "abi/Abi.h"
#include "classify/Passes.h"
#include "support/Options.h"

#include "llvm/IR/Constants.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses StampPass::run(Module &M, ModuleAnalysisManager &) {
  Constant *Text =
      ConstantDataArray::getString(M.getContext(), Options::get().Stamp);
  auto *Policy =
      new GlobalVariable(M, Text->getType(), true, GlobalValue::ExternalLinkage,
                         Text, abi::symbol::Policy);
  Policy->setSection(abi::section::Stamp);
  Policy->setVisibility(GlobalValue::HiddenVisibility);
  appendToUsed(M, Policy);
  return PreservedAnalyses::none();
}

} // namespace stockade
