// Naked functions and `global_asm!`, which rustc leaves as text in the module.

#include "abi/Abi.h"
#include "prepare/Passes.h"
#include "support/Markers.h"

#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

static void markCallsAsForeign(Function &Naked) {
  StringRef Crate =
      Naked.getFnAttribute(abi::attribute::DefiningCrate).getValueAsString();
  Naked.addFnAttr(LibraryAttr, Crate);
  for (Use &Named : Naked.uses())
    if (auto *Call = dyn_cast<CallBase>(Named.getUser());
        Call && Call->isCallee(&Named))
      Call->addFnAttr(
          Attribute::get(Naked.getContext(), abi::attribute::Caller, Crate));
}

/// What a `sym` operand names is exported to the assembly.
static void exportSymbolOperands(Module &M) {
  SmallVector<GlobalValue *> Used;
  collectUsedGlobalVariables(M, Used, /*CompilerUsed=*/true);
  for (GlobalValue *Symbol : Used) {
    if (Symbol->isDeclaration() ||
        !StringRef(M.getModuleInlineAsm()).contains(Symbol->getName()))
      continue;
    if (Symbol->hasLocalLinkage()) {
      Symbol->setLinkage(GlobalValue::ExternalLinkage);
      Symbol->setVisibility(GlobalValue::HiddenVisibility);
    }
    if (auto *F = dyn_cast_or_null<Function>(Symbol->getAliaseeObject()))
      F->addFnAttr(abi::attribute::CAbi);
  }
}

/// Hand-written context switches start a plain `fn()` by returning into it, and
/// behind a gate they do that without the right to safe memory.
static void admitPlainEntryPoints(Module &M) {
  for (Function &F : M)
    if (!F.isDeclaration() && F.hasFnAttribute(abi::attribute::DefiningCrate) &&
        F.arg_empty() && F.getReturnType()->isVoidTy() && F.hasAddressTaken())
      F.addFnAttr(abi::attribute::CAbi);
}

PreservedAnalyses ModuleAssemblyPass::run(Module &M, ModuleAnalysisManager &) {
  if (StringRef(M.getModuleInlineAsm()).trim().empty())
    return PreservedAnalyses::all();
  for (Function &F : M)
    if (F.isDeclaration() && F.hasFnAttribute(abi::attribute::Naked))
      markCallsAsForeign(F);
  exportSymbolOperands(M);
  admitPlainEntryPoints(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
