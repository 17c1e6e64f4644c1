#include "abi/Abi.h"
#include "prepare/Passes.h"

#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static void replaceOperand(MDNode &Node, Metadata *Old, Metadata *New) {
  for (unsigned Index = 0; Old && Index < Node.getNumOperands(); ++Index)
    if (Node.getOperand(Index) == Old)
      Node.replaceOperandWith(Index, New);
}

/// A method's type stays as a name, which is part of the method's own.
static void forgetTypes(DISubprogram &Described, DIBuilder &Builder) {
  replaceOperand(
      Described, Described.getRawType(),
      Builder.createSubroutineType(Builder.getOrCreateTypeArray({})));
  replaceOperand(Described, Described.getRawTemplateParams(), nullptr);
  replaceOperand(Described, Described.getRawRetainedNodes(), nullptr);
  if (auto *Owner = dyn_cast_or_null<DICompositeType>(Described.getScope()))
    replaceOperand(Described, Owner,
                   Builder.createForwardDecl(Owner->getTag(), Owner->getName(),
                                             Owner->getScope(),
                                             Owner->getFile(), 0));
  if (DISubprogram *Declaration = Described.getDeclaration()) {
    TempDISubprogram Copy = Declaration->clone();
    forgetTypes(*Copy, Builder);
    replaceOperand(Described, Declaration,
                   MDNode::replaceWithUniqued(std::move(Copy)));
  }
}

PreservedAnalyses AbridgeSysrootPass::run(Module &M, ModuleAnalysisManager &) {
  DIBuilder Builder(M);
  for (Function &F : M) {
    if (!F.getSubprogram() || F.hasFnAttribute(abi::attribute::DefiningCrate))
      continue;
    for (Instruction &I : instructions(F))
      I.dropDbgRecords();
    forgetTypes(*F.getSubprogram(), Builder);
  }
  return PreservedAnalyses::all();
}

} // namespace stockade
