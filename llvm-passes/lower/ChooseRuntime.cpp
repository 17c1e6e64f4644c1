#include "abi/Abi.h"
#include "lower/Passes.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stockade {

static bool reachesDomains(const Function &F) {
  StringRef Name = F.getName();
  return !F.use_empty() && (Name.starts_with(abi::symbol::DomainPrefix) ||
                            Name.starts_with(abi::symbol::VaultPrefix));
}

PreservedAnalyses ChooseRuntimePass::run(Module &M, ModuleAnalysisManager &) {
  const char *Wanted = any_of(M, reachesDomains)
                           ? abi::symbol::RuntimeWithDomains
                           : abi::symbol::RuntimePlain;
  requestMember(M, Wanted);
  return PreservedAnalyses::none();
}

} // namespace stockade
