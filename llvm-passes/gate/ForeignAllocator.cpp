#include "gate/ForeignAllocator.h"

#include "support/Allocation.h"
#include "support/Annotations.h"
#include "support/LibcEffects.h"
#include "support/Runtime.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

static bool callsLibrary(const CallBase &Call) {
  const Function *Callee = Call.getCalledFunction();
  if (!Callee || !Callee->isDeclaration() || Callee->isIntrinsic())
    return false;
  // Our own markers and symbols, and those of libc and the compiler.
  for (StringRef Prefix : {"stockade.", "__", "pthread_"})
    if (Callee->getName().starts_with(Prefix))
      return false;
  return allocationKind(Call) == AllocationKind::None && !lookupLibc(Call);
}

void markAllocatorCall(CallBase &Call) {
  IRBuilder<> B(&Call);
  Value *Flag = runtimeThreadLocal(B, "in_allocator");
  B.CreateStore(B.getInt64(1), Flag, /*isVolatile=*/true);
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    B.SetInsertPoint(SplitEdge(Invoke->getParent(), Invoke->getNormalDest())
                         ->getFirstInsertionPt());
  else
    B.SetInsertPoint(Call.getNextNode());
  B.CreateStore(B.getInt64(0), Flag, /*isVolatile=*/true);
}

bool markForeignAllocator(Module &M) {
  SmallVector<CallBase *> Calls;
  for (Function &F : M)
    if (F.hasFnAttribute(InAllocatorAttr))
      for (Instruction &I : instructions(F))
        if (auto *Call = dyn_cast<CallBase>(&I); Call && callsLibrary(*Call))
          Calls.push_back(Call);
  if (none_of(Calls,
              [](CallBase *Call) { return Call->getType()->isPointerTy(); }))
    return false;

  for (CallBase *Call : Calls)
    markAllocatorCall(*Call);
  Constant *Present = ConstantInt::get(Type::getInt8Ty(M.getContext()), 1);
  auto *Marker = new GlobalVariable(M, Present->getType(), /*isConstant=*/true,
                                    GlobalValue::ExternalLinkage, Present,
                                    "__stockade_foreign_allocator");
  Marker->setVisibility(GlobalValue::HiddenVisibility);
  return true;
}

} // namespace stockade
