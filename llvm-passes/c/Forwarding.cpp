#include "c/Forwarding.h"

#include "llvm/IR/IRBuilder.h"

using namespace llvm;

namespace stockade {

CallInst &emitForwarding(Function &From, FunctionCallee To) {
  IRBuilder<> B(BasicBlock::Create(From.getContext(), "", &From));
  CallInst *Call =
      B.CreateCall(To, SmallVector<Value *>(make_pointer_range(From.args())));
  Call->setAttributes(From.getAttributes().removeFnAttributes(B.getContext()));
  // This is what passes on the arguments that have no name.
  if (From.isVarArg())
    Call->setTailCallKind(CallInst::TCK_MustTail);
  if (Call->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Call);
  return *Call;
}

} // namespace stockade
