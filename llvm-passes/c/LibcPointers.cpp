// A call through a pointer cannot be range-checked where it is made, and a gate
// does nothing on a CPU without keys. So a pointer to a libc function that we
// know points to a confined function that calls it directly.

#include "abi/Abi.h"
#include "c/Forwarding.h"
#include "c/Passes.h"
#include "libc/Effects.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

/// The functions that take a command take only integers and pointers, which
/// arrive in the same places as named arguments would.
static FunctionType *withoutEllipsis(FunctionType *Signature) {
  if (!Signature->isVarArg())
    return Signature;
  SmallVector<Type *> Params(Signature->params());
  while (Params.size() < LibcChoice::MostArguments)
    Params.push_back(PointerType::getUnqual(Signature->getContext()));
  return FunctionType::get(Signature->getReturnType(), Params, false);
}

/// Every file makes the same function, so the pointers still compare equal.
static Function *forwarder(Function &Libc, const LibcFunction &Entry) {
  Module &M = *Libc.getParent();
  LLVMContext &Ctx = M.getContext();
  std::string Name = (Twine(abi::symbol::Prefix) + "checked." +
                      GlobalValue::dropLLVMManglingEscape(Libc.getName()))
                         .str();
  FunctionType *Signature = Libc.getFunctionType();
  Function *F = Function::createWithDefaultAttr(
      Entry.Choice ? withoutEllipsis(Signature) : Signature,
      GlobalValue::LinkOnceODRLinkage, 0, Name, &M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setComdat(M.getOrInsertComdat(Name));
  F->setAttributes(Libc.getAttributes().removeFnAttributes(Ctx).addFnAttributes(
      Ctx, AttrBuilder(Ctx, F->getAttributes().getFnAttrs())));
  emitForwarding(*F, &Libc);
  return F;
}

/// Whether a direct call with unknown arguments gets more than the gate.
static bool gainsFromDirectCall(const LibcFunction &Entry) {
  return !Entry.has(LibcFunction::Gated) &&
         (Entry.has(LibcFunction::StandIn) || !Entry.find(LibcEffect::Prints));
}

PreservedAnalyses LibcPointersPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function *Libc : SmallVector<Function *>(make_pointer_range(M))) {
    const LibcFunction *Entry = lookupLibc(*Libc);
    bool LacksPrototype = Libc->isVarArg() && Libc->arg_empty();
    if (!Entry || !gainsFromDirectCall(*Entry) || LacksPrototype ||
        Libc->hasExternalWeakLinkage() || !Libc->hasAddressTaken())
      continue;
    Libc->replaceUsesWithIf(forwarder(*Libc, *Entry), [](const Use &Pointer) {
      const auto *Call = dyn_cast<CallBase>(Pointer.getUser());
      return !Call || !Call->isCallee(&Pointer);
    });
  }
  return PreservedAnalyses::none();
}

} // namespace stockade
