#include "abi/Abi.h"
#include "gate/Passes.h"
#include "support/Annotations.h"

#include "llvm/IR/Constants.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

static void gatherCode(Module &M) {
  for (Function &F : M)
    if (!F.isDeclarationForLinker() && !F.hasSection())
      F.setSection(abi::section::ConfinedText);
}

static bool isSafeStatic(const GlobalVariable &Variable) {
  return !Variable.isDeclarationForLinker() && !Variable.isConstant() &&
         !Variable.isThreadLocal() && !Variable.hasAppendingLinkage() &&
         classOf(Variable) == MemoryClass::Safe;
}

/// Tells the runtime of a variable that cannot move. Checks will refuse it, but
/// it gets no protection key.
static GlobalValue *listAsPlaced(GlobalVariable &Variable) {
  Module &M = *Variable.getParent();
  uint64_t Size = M.getDataLayout().getTypeAllocSize(Variable.getValueType());
  Constant *Pair = ConstantStruct::getAnon(
      {&Variable, ConstantInt::get(Type::getInt64Ty(M.getContext()), Size)});
  auto *Entry = new GlobalVariable(M, Pair->getType(), /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage, Pair,
                                   "stockade.placed." + Variable.getName());
  Entry->setSection(abi::section::Placed);
  Entry->setAlignment(Align(8));
  return Entry;
}

/// .data and .bss are shared with statically linked C, so they get no key.
static void gatherSafeStatics(Module &M) {
  SmallVector<GlobalVariable *> Safe;
  for (GlobalVariable &Variable : M.globals())
    if (isSafeStatic(Variable))
      Safe.push_back(&Variable);

  SmallVector<GlobalValue *> Entries;
  for (GlobalVariable *Variable : Safe) {
    if (Variable->hasSection()) {
      Entries.push_back(listAsPlaced(*Variable));
      continue;
    }
    Variable->addAttribute("data-section", abi::section::SafeData);
    Variable->addAttribute("bss-section", abi::section::SafeBss);
  }
  if (!Entries.empty())
    appendToUsed(M, Entries);
}

PreservedAnalyses GatherSectionsPass::run(Module &M, ModuleAnalysisManager &) {
  gatherCode(M);
  gatherSafeStatics(M);
  return PreservedAnalyses::none();
}

} // namespace stockade
