#include "prepare/Passes.h"
#include "support/Diagnostics.h"
#include "support/Options.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Transforms/IPO/Internalize.h"

using namespace llvm;

namespace stockade {

/// As in rustc's own LTO, this stays visible to the objects outside the module.
static constexpr StringLiteral Personality = "rust_eh_personality";

/// Reads a function or a piece of debug information only when it is needed.
static std::unique_ptr<Module> openLazily(StringRef Path,
                                          LLVMContext &Context) {
  auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                    /*RequiresNullTerminator=*/false);
  Expected<std::unique_ptr<Module>> Opened =
      File ? getOwningLazyBitcodeModule(std::move(*File), Context,
                                        /*ShouldLazyLoadMetadata=*/true,
                                        /*IsImporting=*/true)
           : errorCodeToError(File.getError());
  if (!Opened)
    failBuild("cannot read " + Path + ": " + toString(Opened.takeError()));
  return std::move(*Opened);
}

static void hideLinked(Module &M, const StringSet<> &Linked) {
  internalizeModule(M, [&](const GlobalValue &Symbol) {
    return !Linked.contains(Symbol.getName()) ||
           Symbol.getName() == Personality;
  });
}

PreservedAnalyses LinkStdPass::run(Module &M, ModuleAnalysisManager &) {
  if (Options::get().Std.empty())
    return PreservedAnalyses::all();
  std::unique_ptr<Module> Std = openLazily(Options::get().Std, M.getContext());

  // rustc has already hidden what std needs of the program: its allocator, its
  // panic runtime, and any function of libc that it defines itself.
  SmallVector<std::pair<GlobalValue *, GlobalValue::LinkageTypes>> Hidden;
  for (const GlobalValue &Wanted : Std->global_values()) {
    GlobalValue *Own = M.getNamedValue(Wanted.getName());
    if (Own && Own->hasLocalLinkage() && !Wanted.hasLocalLinkage()) {
      Hidden.emplace_back(Own, Own->getLinkage());
      Own->setLinkage(GlobalValue::ExternalLinkage);
    }
  }
  if (const Function *Defined = Std->getFunction(Personality))
    M.getOrInsertFunction(Personality, Defined->getFunctionType());
  if (Linker::linkModules(M, std::move(Std), Linker::LinkOnlyNeeded,
                          hideLinked))
    failBuild("cannot link " + Options::get().Std);
  for (auto [Own, Linkage] : Hidden)
    Own->setLinkage(Linkage);
  return PreservedAnalyses::none();
}

} // namespace stockade
