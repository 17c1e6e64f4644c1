#include "abi/Abi.h"
#include "prepare/Passes.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses DropFallbacksPass::run(Module &M, ModuleAnalysisManager &) {
  const std::string Begin = std::string("# ") + abi::symbol::FallbackBegin;
  const std::string End = std::string("# ") + abi::symbol::FallbackEnd;
  std::string Kept, Dropped;
  for (StringRef Rest = M.getModuleInlineAsm(); !Rest.empty();) {
    auto [Before, Marked] = Rest.split(Begin);
    auto [Fallback, After] = Marked.split(End);
    Rest = After.ltrim('\n');
    // rustc puts these round each piece, and any text that is left would count
    // as foreign code.
    if (Before.ends_with(".intel_syntax\n") &&
        Rest.consume_front(".att_syntax\n"))
      Before.consume_back(".intel_syntax\n");
    Kept += Before;
    Dropped += Fallback;
  }
  if (Dropped.empty())
    return PreservedAnalyses::all();
  M.setModuleInlineAsm(Kept);
  // rustc keeps whatever a `sym` operand names.
  removeFromUsedLists(M, [&](Constant *Used) {
    StringRef Name = Used->getName();
    return StringRef(Dropped).contains(Name) && !StringRef(Kept).contains(Name);
  });
  return PreservedAnalyses::none();
}

} // namespace stockade
