#include "abi/Abi.h"
#include "heap/Passes.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static bool takesRecord(const Function &F) {
  return !F.isDeclaration() || is_contained(abi::HeapImportNames, F.getName());
}

static FunctionType *withRecord(const FunctionType &Old) {
  SmallVector<Type *> Params{PointerType::getUnqual(Old.getContext())};
  append_range(Params, Old.params());
  return FunctionType::get(Old.getReturnType(), Params, Old.isVarArg());
}

/// Also drops what counts parameters, or says which memory is read.
static AttributeList withRecord(LLVMContext &Ctx, AttributeList Old,
                                unsigned Count) {
  SmallVector<AttributeSet> Params{AttributeSet()};
  for (unsigned Index = 0; Index < Count; ++Index)
    Params.push_back(Old.getParamAttrs(Index));
  AttributeSet Own = Old.getFnAttrs()
                         .removeAttribute(Ctx, Attribute::AllocSize)
                         .removeAttribute(Ctx, Attribute::Memory);
  return AttributeList::get(Ctx, Own, Old.getRetAttrs(), Params);
}

static void addParameter(Function &Old) {
  Function *New = Function::Create(withRecord(*Old.getFunctionType()),
                                   Old.getLinkage(), "", Old.getParent());
  New->copyAttributesFrom(&Old);
  New->setAttributes(
      withRecord(Old.getContext(), Old.getAttributes(), Old.arg_size()));
  New->takeName(&Old);
  New->splice(New->begin(), &Old);
  for (auto [Before, After] : zip_equal(Old.args(), drop_begin(New->args())))
    Before.replaceAllUsesWith(&After);
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

static void addArgument(CallInst &Old) {
  SmallVector<Value *> Args{Old.getFunction()->getArg(0)};
  append_range(Args, Old.args());
  CallInst *New =
      CallInst::Create(withRecord(*Old.getFunctionType()),
                       Old.getCalledOperand(), Args, "", Old.getIterator());
  New->setAttributes(
      withRecord(Old.getContext(), Old.getAttributes(), Old.arg_size()));
  New->setCallingConv(Old.getCallingConv());
  New->setTailCallKind(Old.getTailCallKind());
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

PreservedAnalyses PassRecordPass::run(Module &M, ModuleAnalysisManager &) {
  SmallVector<Function *> Callees;
  SmallVector<CallInst *> Calls;
  for (Function &F : M) {
    if (takesRecord(F))
      Callees.push_back(&F);
    for (CallInst *Call : collect<CallInst>(F))
      if (const Function *Callee = Call->getCalledFunction();
          Callee ? takesRecord(*Callee) : !Call->isInlineAsm())
        Calls.push_back(Call);
  }
  for (Function *Callee : Callees)
    addParameter(*Callee);
  for (CallInst *Call : Calls)
    addArgument(*Call);
  return PreservedAnalyses::none();
}

} // namespace stockade
