// Cargo links the same C objects into build scripts, proc macros and shared
// libraries, and CMake into its test programs. None of those has the runtime.

#include "abi/Abi.h"
#include "c/Forwarding.h"
#include "c/Passes.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

// Unlike `#embed`, this needs no file until it is assembled, so clang-tidy can
// read it in a tree that is not built.
asm(".pushsection .rodata\n"
    ".balign 4\n"
    "FallbackStart: .incbin \"" FALLBACK_BITCODE "\"\n"
    "FallbackEnd:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char FallbackStart[],
    FallbackEnd[];

namespace stockade {

/// Reads the bitcode of fallback/runtime.c so that linking it into \p Into
/// changes nothing else there.
static std::unique_ptr<Module> loadFallback(const Module &Into) {
  MemoryBufferRef Bitcode(StringRef(FallbackStart, FallbackEnd - FallbackStart),
                          "fallback");
  std::unique_ptr<Module> Fallback =
      cantFail(parseBitcodeFile(Bitcode, Into.getContext()));
  Fallback->setDataLayout(Into.getDataLayout());
  Fallback->setTargetTriple(Into.getTargetTriple());
  // Its module flags would be merged with those of the user's file.
  for (NamedMDNode &Note : make_early_inc_range(Fallback->named_metadata()))
    Fallback->eraseNamedMetadata(&Note);
  // C cannot ask for a comdat.
  for (GlobalObject &Definition : Fallback->global_objects()) {
    Definition.setComdat(Fallback->getOrInsertComdat(Definition.getName()));
    Definition.setUnnamedAddr(GlobalValue::UnnamedAddr::None);
  }
  return Fallback;
}

/// Defines each stand-in that \p M calls as a jump to the function itself.
static void addStandIns(Module &M) {
  for (Function &StandIn : M) {
    StringRef Name = StandIn.getName();
    if (!StandIn.isDeclaration() ||
        !Name.consume_front(abi::symbol::StandInPrefix))
      continue;
    StandIn.setLinkage(GlobalValue::WeakAnyLinkage);
    StandIn.setComdat(M.getOrInsertComdat(StandIn.getName()));
    emitForwarding(StandIn,
                   M.getOrInsertFunction(Name, StandIn.getFunctionType()))
        .setTailCallKind(CallInst::TCK_MustTail);
  }
}

PreservedAnalyses AddFallbackPass::run(Module &M, ModuleAnalysisManager &) {
  addStandIns(M);
  // Only the gate stubs' assembly names these, which the IR linker does not
  // read.
  if (any_of(M, [](Function &F) { return F.hasFnAttribute(Attribute::Naked); }))
    for (StringRef Gate : {abi::symbol::Gate, abi::symbol::Callback})
      M.getOrInsertFunction(Gate, Type::getVoidTy(M.getContext()));
  if (Linker::linkModules(M, loadFallback(M), Linker::LinkOnlyNeeded))
    reportFatalInternalError("stockade: cannot add the fallback runtime");
  return PreservedAnalyses::none();
}

} // namespace stockade
