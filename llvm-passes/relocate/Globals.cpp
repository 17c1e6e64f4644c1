// Tells the runtime where the unsafe and held statics and thread-locals are. A
// static that cannot change section stays put: the runtime does not count it as
// safe.
//
// They need no protection from the optimiser. While a check names a variable,
// its address counts as taken and LLVM leaves it whole; once none does, its
// class no longer matters.

#include "abi/Abi.h"
#include "relocate/Passes.h"
#include "support/Annotations.h"
#include "support/Markers.h"
#include "support/Options.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

/// A function that returns the calling thread's copy of \p Variable.
static Function *addressGetter(GlobalVariable &Variable) {
  LLVMContext &Ctx = Variable.getContext();
  Function *Getter = Function::Create(
      FunctionType::get(PointerType::getUnqual(Ctx), /*isVarArg=*/false),
      GlobalValue::PrivateLinkage, "stockade.locate." + Variable.getName(),
      Variable.getParent());
  Getter->setDoesNotThrow();
  Getter->setComdat(Variable.getComdat());
  IRBuilder<> B(BasicBlock::Create(Ctx, "", Getter));
  B.CreateRet(B.CreateThreadLocalAddress(&Variable));
  return Getter;
}

/// Makes the entry from which the runtime learns where \p Variable is.
static GlobalValue *listThreadLocal(GlobalVariable &Variable) {
  Module &M = *Variable.getParent();
  uint64_t Size = M.getDataLayout().getTypeAllocSize(Variable.getValueType());
  Constant *Pair = ConstantStruct::getAnon(
      {addressGetter(Variable),
       ConstantInt::get(Type::getInt64Ty(M.getContext()), Size)});
  auto *Entry = new GlobalVariable(M, Pair->getType(), /*isConstant=*/true,
                                   GlobalValue::PrivateLinkage, Pair,
                                   "stockade.listed." + Variable.getName());
  constexpr std::array Lists{abi::section::SafeTls, abi::section::HeldTls,
                             abi::section::UnsafeTls};
  Entry->setSection(Lists.at(static_cast<size_t>(classOf(Variable))));
  Entry->setAlignment(Align(8));
  Entry->setComdat(Variable.getComdat());
  return Entry;
}

void placeStatic(GlobalVariable &Variable, MemoryClass Class) {
  bool IsHeld = Class == MemoryClass::Held;
  // Unlike a section of its own, these let a zeroed variable take no space in
  // the file, and one that turns out constant become read-only.
  Variable.addAttribute("data-section", IsHeld ? abi::section::HeldData
                                               : abi::section::UnsafeData);
  Variable.addAttribute("bss-section", IsHeld ? abi::section::HeldBss
                                              : abi::section::UnsafeBss);
}

PreservedAnalyses RelocateGlobalsPass::run(Module &M, ModuleAnalysisManager &) {
  SmallVector<GlobalVariable *> Moved, Listed;
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.isConstant() || Variable.isDeclarationForLinker())
      continue;
    if (classOf(Variable) != MemoryClass::Safe)
      Moved.push_back(&Variable);
    else if (Variable.isThreadLocal() && Options::get().IsLibrary)
      Listed.push_back(&Variable);
  }

  SmallVector<GlobalValue *> Entries;
  for (GlobalVariable *Variable : Listed)
    Entries.push_back(listThreadLocal(*Variable));
  for (GlobalVariable *Variable : Moved) {
    bool IsHeld = classOf(*Variable) == MemoryClass::Held;
    Variable->addAttribute(IsHeld ? HeldGlobalAttr : UnsafeGlobalAttr);
    if (Variable->isThreadLocal()) {
      Entries.push_back(listThreadLocal(*Variable));
    } else if (!Variable->hasSection() && !Variable->hasCommonLinkage()) {
      placeStatic(*Variable, classOf(*Variable));
    }
  }
  if (!Entries.empty())
    appendToUsed(M, Entries);
  return PreservedAnalyses::none();
}

} // namespace stockade
