#include "gate/ForeignAllocator.h"

#include "abi/Abi.h"
#include "libc/Allocation.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Runtime.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace stockade {

namespace {
/// The values of the runtime's thread-local `in_allocator`.
enum class InAllocator : std::uint8_t { No, Yes, Maybe };
} // namespace

static bool isLibraryFunction(const Value *Target) {
  const auto *Callee = dyn_cast<Function>(Target);
  if (!Callee || !Callee->isDeclaration() || Callee->isIntrinsic())
    return false;
  // Our own markers and symbols, and those of libc and the compiler.
  for (StringRef Prefix : {abi::marker::Prefix, "__"})
    if (Callee->getName().starts_with(Prefix))
      return false;
  return allocationKind(*Callee) == AllocationKind::None &&
         !lookupLibc(*Callee);
}

/// The optimiser may have merged two calls into one that chooses its callee.
static bool callsLibrary(const CallBase &Call) {
  SmallVector<const Value *> Targets;
  getUnderlyingObjects(Call.getCalledOperand(), Targets);
  return any_of(Targets, isLibraryFunction);
}

static void mark(CallBase &Call, InAllocator During) {
  IRBuilder<> B(&Call);
  Value *Flag = runtimeThreadLocal(B, abi::symbol::InAllocator);
  auto Set = [&](InAllocator State) {
    B.CreateStore(B.getInt64(to_underlying(State)), Flag, /*isVolatile=*/true);
  };
  Set(During);
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    B.SetInsertPoint(SplitEdge(Invoke->getParent(), Invoke->getNormalDest())
                         ->getFirstInsertionPt());
  else
    B.SetInsertPoint(Call.getNextNode());
  Set(InAllocator::No);
}

void markRunsAllocatorHandlers(CallBase &Call) {
  mark(Call, InAllocator::Maybe);
}

static Function *allocatorEntry(Module &M, AllocationKind Kind) {
  auto Found = find_if(M, [&](const Function &F) {
    return F.hasFnAttribute(AllocatorAttr) && allocationKind(F) == Kind;
  });
  return Found == M.end() ? nullptr : &*Found;
}

/// Allocates and frees a byte before any other constructor. jemalloc's own
/// would otherwise map its first blocks outside a marked call, as unsafe
/// memory.
static void startAllocatorEarly(Module &M) {
  Function *Allocate = allocatorEntry(M, AllocationKind::RustAlloc);
  Function *Free = allocatorEntry(M, AllocationKind::RustDealloc);
  if (!Allocate)
    return;
  Function *Start = createSanitizerCtor(M, "stockade.start_allocator");
  setCallback(*Start);
  Instruction *Return = Start->getEntryBlock().getTerminator();
  IRBuilder<> B(Return);
  Value *One = B.getInt64(1);
  // Volatile accesses keep the optimiser from deleting the pair.
  Value *Slot = B.CreateAlloca(B.getPtrTy());
  CallInst *Fresh = B.CreateCall(Allocate, {One, One});
  Fresh->setCallingConv(Allocate->getCallingConv());
  B.CreateStore(Fresh, Slot, /*isVolatile=*/true);
  if (Free) {
    Value *Block = B.CreateLoad(B.getPtrTy(), Slot, /*isVolatile=*/true);
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Block),
                                               Return->getIterator(),
                                               /*Unreachable=*/false));
    B.CreateCall(Free, {Block, One, One})
        ->setCallingConv(Free->getCallingConv());
  }
  // In a library, the runtime's own constructor has priority 0.
  appendToGlobalCtors(M, Start, /*Priority=*/1);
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
    mark(*Call, InAllocator::Yes);
  startAllocatorEarly(M);
  defineFlag(M, abi::symbol::ForeignAllocator);
  return true;
}

} // namespace stockade
