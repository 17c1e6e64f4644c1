// All of C is untrusted, so its annotations need no analysis of the program.

#include "assembly/Stores.h"
#include "c/Passes.h"
#include "confine/Address.h"
#include "relocate/Passes.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Writes.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace stockade {

static void nameUnconfined(const Module &M, const Twine &Assembly) {
  WithColor::warning(errs(), "stockade")
      << M.getSourceFileName() << ": " << Assembly
      << " may write memory and is not confined\n";
}

/// Memory operands are checked like stores. What else the assembly writes we
/// cannot see.
static void nameUnconfinedAssembly(Module &M) {
  if (hiddenStoresOf(M) != HiddenStores::None)
    nameUnconfined(M, "assembly outside any function");
  for (Function &F : M)
    if (any_of(collect<CallBase>(F), [](CallBase *Call) {
          return Call->isInlineAsm() &&
                 hiddenStoresOf(*Call) != HiddenStores::None;
        }))
      nameUnconfined(M, "inline assembly in " + demangle(F.getName()));
}

static void annotateWrites(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (!all_of(writesOf(I), [](const Write &Written) {
          return provenObject(Written, Proof::Ranges) != nullptr;
        }))
      setChecked(I);
  }
}

static bool isOnlyLoaded(const Value &Pointer) {
  return all_of(Pointer.users(), [](const User *Access) {
    return isa<LoadInst>(Access) ||
           (isa<GetElementPtrInst>(Access) && isOnlyLoaded(*Access));
  });
}

/// A structure passed by value lies next to the return address.
static void copyToLocal(Argument &Passed) {
  Function &F = *Passed.getParent();
  Type *Ty = Passed.getParamByValType();
  Align Alignment = Passed.getParamAlign().valueOrOne();
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Copy = B.CreateAlloca(Ty, nullptr, Passed.getName() + ".copy");
  Copy->setAlignment(std::max(Copy->getAlign(), Alignment));
  Passed.replaceAllUsesWith(Copy);
  B.SetInsertPoint(gatherAllocas(F));
  B.CreateMemCpy(Copy, Alignment, &Passed, Alignment,
                 F.getDataLayout().getTypeAllocSize(Ty));
}

static void annotateLocals(Function &F) {
  for (Argument &Passed : F.args())
    if (Passed.hasByValAttr() && !isOnlyLoaded(Passed))
      copyToLocal(Passed);
  for (AllocaInst *Slot : collect<AllocaInst>(F)) {
    if (!isSelfContained(*Slot, Proof::Ranges))
      setClass(*Slot, MemoryClass::Unsafe);
    // The ABI aligns a large array more than its elements need.
    if (F.getDataLayout().getABITypeAlign(Slot->getAllocatedType()) <
        abi::PointerAlignment)
      setPlainData(*Slot);
  }
}

static void annotateGlobals(Module &M) {
  nameUnconfinedAssembly(M);
  for (GlobalVariable &Variable : M.globals())
    if (!Variable.getName().starts_with("llvm.") &&
        !Variable.getSection().starts_with(".init_array") &&
        !Variable.getSection().starts_with(".fini_array"))
      setClass(Variable, MemoryClass::Unsafe);
}

PreservedAnalyses AnnotateMemoryPass::run(Module &M, ModuleAnalysisManager &) {
  annotateGlobals(M);
  for (Function &F : M) {
    if (F.isDeclaration() || F.hasFnAttribute(Attribute::Naked))
      continue;
    annotateLocals(F);
    tagUnsafeSlots(F);
    annotateWrites(F);
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
