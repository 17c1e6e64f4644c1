#include "prepare/Passes.h"
#include "support/Diagnostics.h"
#include "support/Options.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stockade {

[[noreturn]] static void refuse(const Twine &Reason) {
  failBuild("the library `" + Options::get().Program + "` " + Reason +
            ". To build it without isolation, set `isolate = false` for this "
            "profile in stockade.toml");
}

PreservedAnalyses VetLibraryPass::run(Module &M, ModuleAnalysisManager &) {
  if (!Options::get().IsLibrary)
    return PreservedAnalyses::all();
  if (usesDomains(M))
    refuse("uses a `Vault` or a domain, which only an executable can have");
  if (any_of(M, [](const Function &F) {
        return F.isDeclaration() && !F.use_empty() &&
               F.getName().starts_with("rb_define_");
      }))
    refuse("extends Ruby, whose collector would miss the pointers in unsafe "
           "locals and free live objects");
  return PreservedAnalyses::all();
}

PreservedAnalyses WeakenSharedPass::run(Module &M, ModuleAnalysisManager &) {
  for (GlobalValue &Symbol : M.global_values()) {
    StringRef Name = Symbol.getName();
    bool IsShared = Name.starts_with("_R") || Name.starts_with("_ZN") ||
                    Name.starts_with(abi::symbol::ProtectPrefix) ||
                    Name == "rust_eh_personality";
    if (IsShared && Symbol.hasExternalLinkage() && !Symbol.isDeclaration())
      Symbol.setLinkage(GlobalValue::WeakAnyLinkage);
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
