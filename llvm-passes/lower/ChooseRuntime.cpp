#include "abi/Abi.h"
#include "lower/Passes.h"
#include "support/Options.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stockade {

PreservedAnalyses ChooseRuntimePass::run(Module &M, ModuleAnalysisManager &) {
  const char *Wanted = usesDomains(M) ? abi::symbol::RuntimeWithDomains
                                      : abi::symbol::RuntimePlain;
  if (Options::get().IsLibrary)
    Wanted = abi::symbol::RuntimeLibrary;
  // This leaves the symbol undefined, with nothing that could be optimised
  // away.
  M.appendModuleInlineAsm(std::string(".globl ") + Wanted);
  return PreservedAnalyses::none();
}

} // namespace stockade
