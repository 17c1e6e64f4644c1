#include "marks/Marks.h"
#include "prepare/Passes.h"
#include "support/Annotations.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace stockade {

std::optional<StringRef> allocatorEntry(StringRef Symbol) {
  // rustc mangles these as items of a crate named `__rustc`.
  if (!Symbol.starts_with("_RNvCs"))
    return std::nullopt;
  auto [Crate, Item] = Symbol.rsplit("___rust_");
  if (!Crate.rtrim("0123456789").ends_with("7___rustc") ||
      !is_contained<StringRef>({"alloc", "alloc_zeroed", "realloc", "dealloc"},
                               Item))
    return std::nullopt;
  return Item;
}

PreservedAnalyses KeepAllocatorPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    std::optional<StringRef> Item = allocatorEntry(F.getName());
    if (F.isDeclaration() || !Item)
      continue;
    F.addFnAttr(AllocatorAttr, *Item);
    F.removeFnAttr(Attribute::AlwaysInline);
    F.addFnAttr(Attribute::NoInline);
  }
  return PreservedAnalyses::none();
}

PreservedAnalyses AllocatorPass::run(Module &M, ModuleAnalysisManager &) {
  SmallVector<Function *> Pending;
  for (Function &F : M)
    if (F.hasFnAttribute(AllocatorAttr))
      Pending.push_back(&F);

  DenseMap<Function *, Function *> Copies;
  while (!Pending.empty()) {
    Function *Next = Pending.pop_back_val();
    Next->addFnAttr(InAllocatorAttr);
    for (Instruction &I : make_early_inc_range(instructions(Next)))
      if (markOf(I))
        removeMark(cast<CallBase>(I));
    for (Instruction &I : instructions(Next)) {
      auto *Call = dyn_cast<CallBase>(&I);
      auto *Callee =
          Call ? dyn_cast<Function>(
                     Call->getCalledOperand()->stripPointerCastsAndAliases())
               : nullptr;
      // A panic leaves the allocator, and would bring half of std along.
      if (!Callee || Callee->isDeclaration() || Callee->doesNotReturn() ||
          Callee->hasFnAttribute(AllocatorAttr))
        continue;
      Function *&Copy = Copies[Callee];
      if (!Copy) {
        ValueToValueMapTy Map;
        Copy = Pending.emplace_back(CloneFunction(Callee, Map));
        Copy->setLinkage(GlobalValue::InternalLinkage);
      }
      Call->setCalledOperand(Copy);
    }
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
