// A call through a pointer cannot be range-checked where it is made, and a gate
// does nothing on a CPU without keys. So a pointer to a libc function that we
// know points to a confined function that calls it directly.

#include "c/Steps.h"
#include "support/LibcEffects.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static constexpr unsigned IntegerRegisters = 6;

/// The variadic functions that we know take only integers and pointers, which
/// arrive in the same registers as named arguments would.
static FunctionType *withoutEllipsis(FunctionType *Signature) {
  if (!Signature->isVarArg())
    return Signature;
  SmallVector<Type *> Params(Signature->params());
  while (Params.size() < IntegerRegisters)
    Params.push_back(PointerType::getUnqual(Signature->getContext()));
  return FunctionType::get(Signature->getReturnType(), Params, false);
}

static void emitForwarding(BasicBlock *Block, Function &Libc,
                           ArrayRef<Value *> Args) {
  IRBuilder<> B(Block);
  CallInst *Call = B.CreateCall(&Libc, Args);
  Call->setAttributes(
      Block->getParent()->getAttributes().removeFnAttributes(B.getContext()));
  if (Call->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Call);
}

/// Every file makes the same function, so the pointers still compare equal.
static Function *forwarder(Function &Libc, const LibcCommands &Commands) {
  Module &M = *Libc.getParent();
  LLVMContext &Ctx = M.getContext();
  std::string Name = ("__stockade_checked." +
                      GlobalValue::dropLLVMManglingEscape(Libc.getName()))
                         .str();
  Function *F = Function::createWithDefaultAttr(
      withoutEllipsis(Libc.getFunctionType()), GlobalValue::LinkOnceODRLinkage,
      0, Name, &M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setComdat(M.getOrInsertComdat(Name));
  F->setAttributes(Libc.getAttributes().removeFnAttributes(Ctx).addFnAttributes(
      Ctx, AttrBuilder(Ctx, F->getAttributes().getFnAttrs())));
  SmallVector<Value *> Args(make_pointer_range(F->args()));

  BasicBlock *Entry = BasicBlock::Create(Ctx, "", F);
  if (Commands.Known.empty()) {
    emitForwarding(Entry, Libc, Args);
    return F;
  }
  BasicBlock *Other = BasicBlock::Create(Ctx, "other", F);
  emitForwarding(Other, Libc, Args);
  auto *CommandType = cast<IntegerType>(Args[Commands.Arg]->getType());
  SwitchInst *Choice =
      IRBuilder<>(Entry).CreateSwitch(Args[Commands.Arg], Other);
  for (uint64_t Command : Commands.Known) {
    BasicBlock *Case = BasicBlock::Create(Ctx, "known", F);
    ConstantInt *Number = ConstantInt::get(CommandType, Command);
    Args[Commands.Arg] = Number;
    emitForwarding(Case, Libc, Args);
    Choice->addCase(Number, Case);
  }
  return F;
}

void confineLibcPointers(Module &M) {
  for (Function *Libc : SmallVector<Function *>(make_pointer_range(M))) {
    const LibcFunction *Effects = lookupLibc(*Libc);
    LibcCommands Commands = commandsOf(*Libc);
    bool IsKnown =
        (Effects && Effects->SelfContained) || !Commands.Known.empty();
    bool LacksPrototype = Libc->isVarArg() && Libc->arg_empty();
    if (!IsKnown || LacksPrototype || Libc->hasExternalWeakLinkage() ||
        !Libc->hasAddressTaken())
      continue;
    Libc->replaceUsesWithIf(forwarder(*Libc, Commands), [](const Use &Pointer) {
      const auto *Call = dyn_cast<CallBase>(Pointer.getUser());
      return !Call || !Call->isCallee(&Pointer);
    });
  }
}

} // namespace stockade
