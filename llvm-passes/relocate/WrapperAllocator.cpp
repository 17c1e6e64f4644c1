#include "relocate/WrapperAllocator.h"

#include "libc/Allocation.h"
#include "model/Builder.h"
#include "support/Annotations.h"
#include "support/Markers.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace stockade {

namespace {
/// Follows returned blocks back to where they came from. Other allocations,
/// such as a profiler's own tables, are not on that path and so stay safe.
class OriginTracer {
public:
  struct Origins {
    /// The calls that the result may come from.
    SmallSetVector<CallBase *, 4> Calls;
    /// The arguments that it may come from.
    SmallSetVector<unsigned, 2> Arguments;
  };

  /// Returns whether all origins of the result of \p F are understood.
  bool traceResult(Function &F);

  MapVector<Function *, Origins> Functions;

private:
  bool trace(Value *V);
  bool traceCall(CallBase &Call);
  bool traceSlot(AllocaInst &Slot);

  SmallPtrSet<Value *, 32> Seen;
};
} // namespace

/// Whether the integer \p V is computed from a pointer, unlike a size.
static bool holdsAddress(Value *V, unsigned Depth = 0) {
  auto *Operation = dyn_cast<BinaryOperator>(V);
  return isa<PtrToIntInst>(V) ||
         (Operation && Depth < 6 &&
          any_of(
              Operation->operands(),
              [&](Value *X) { return holdsAddress(X, Depth + 1); }));
}

bool OriginTracer::traceResult(Function &F) {
  if (F.isDeclaration())
    return false;
  if (!Functions.try_emplace(&F).second)
    return true;
  return all_of(F, [&](BasicBlock &Block) {
    auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
    return !Return ||
           (Return->getReturnValue() && trace(Return->getReturnValue()));
  });
}

bool OriginTracer::traceCall(CallBase &Call) {
  if (Call.getIntrinsicID() == Intrinsic::ptrmask)
    return trace(Call.getArgOperand(0));
  Functions[Call.getFunction()].Calls.insert(&Call);
  AllocationKind Kind = allocationKind(Call);
  if (Kind == AllocationKind::Allocate)
    return true;
  if (Kind == AllocationKind::Reallocate)
    return trace(Call.getArgOperand(0));

  Function *Callee = Call.getCalledFunction();
  if (!Callee || !traceResult(*Callee))
    return false;
  // Copied, because tracing adds to the map.
  SmallVector<unsigned> Passed(Functions[Callee].Arguments.getArrayRef());
  return all_of(Passed,
                [&](unsigned Arg) { return trace(Call.getArgOperand(Arg)); });
}

static bool isLentToRead(const CallBase &Call, unsigned Arg) {
  return Call.onlyReadsMemory(Arg) &&
         !capturesFullProvenance(Call.getCaptureInfo(Arg));
}

bool OriginTracer::traceSlot(AllocaInst &Slot) {
  return all_of(Slot.users(), [&](User *Access) {
    if (auto *Store = dyn_cast<StoreInst>(Access))
      return Store->getValueOperand() == &Slot
                 ? model::storesFormattedValue(*Store)
                 : trace(Store->getValueOperand());
    auto *Call = dyn_cast<CallBase>(Access);
    if (Call && allocationKind(*Call) == AllocationKind::AllocateInto) {
      Functions[Call->getFunction()].Calls.insert(Call);
      return true;
    }
    auto IsOnlyRead = [&](const Use &Passed) {
      return Passed != &Slot || isLentToRead(*Call, Passed.getOperandNo());
    };
    return isa<LoadInst, LifetimeIntrinsic>(Access) ||
           (Call && all_of(Call->args(), IsOnlyRead));
  });
}

bool OriginTracer::trace(Value *V) {
  if (isa<ConstantData>(V) || !Seen.insert(V).second)
    return true;
  auto Trace = [this](Value *Operand) { return trace(Operand); };
  if (auto *Arg = dyn_cast<Argument>(V)) {
    Functions[Arg->getParent()].Arguments.insert(Arg->getArgNo());
    return true;
  }
  if (auto *Call = dyn_cast<CallBase>(V))
    return traceCall(*Call);
  if (auto *Load = dyn_cast<LoadInst>(V)) {
    auto *Slot = dyn_cast<AllocaInst>(Load->getPointerOperand());
    return Slot && traceSlot(*Slot);
  }
  if (auto *Choice = dyn_cast<SelectInst>(V))
    return trace(Choice->getTrueValue()) && trace(Choice->getFalseValue());
  if (auto *Merge = dyn_cast<PHINode>(V))
    return all_of(Merge->incoming_values(), Trace);
  if (auto *Insert = dyn_cast<InsertValueInst>(V)) {
    Value *Field = Insert->getInsertedValueOperand();
    return trace(Insert->getAggregateOperand()) &&
           (Field->getType()->isIntegerTy() || trace(Field));
  }
  if (auto *Extract = dyn_cast<ExtractValueInst>(V))
    return !V->getType()->isIntegerTy() &&
           trace(Extract->getAggregateOperand());
  if (auto *Operation = dyn_cast<BinaryOperator>(V))
    return holdsAddress(V) &&
           all_of(Operation->operands(), [&](Value *Operand) {
             return !holdsAddress(Operand) || trace(Operand);
           });
  if (auto *Element = dyn_cast<GetElementPtrInst>(V))
    return !isa<Constant>(Element->getPointerOperand()) &&
           trace(Element->getPointerOperand());
  return isa<CastInst, FreezeInst>(V) && trace(cast<User>(V)->getOperand(0));
}

bool allocatorCallsLibc(Module &M) {
  return any_of(M, [](Function &F) {
    return F.hasFnAttribute(InAllocatorAttr) &&
           any_of(collect<CallBase>(F), [](CallBase *Call) {
             return allocationKind(*Call) == AllocationKind::Allocate;
           });
  });
}

DenseMap<Function *, Function *>
cloneIfWrapper(ArrayRef<Function *> Entries, MemoryClass Class, abi::Arena In) {
  OriginTracer Tracer;
  DenseMap<Function *, Function *> Clones;
  if (!all_of(Entries, [&](Function *F) { return Tracer.traceResult(*F); }))
    return Clones;

  SmallVector<CallBase *> Calls;
  for (auto &[F, Origins] : Tracer.Functions) {
    ValueToValueMapTy Copies;
    Function *Clone = CloneFunction(F, Copies);
    Clone->setName(F->getName() + "." + abi::nameOf(Class));
    Clone->setLinkage(GlobalValue::InternalLinkage);
    // It names the safe function, which LLVM would call to get zeroed memory.
    Clone->removeFnAttr("alloc-variant-zeroed");
    Clones[F] = Clone;
    for (CallBase *Call : Origins.Calls)
      Calls.push_back(cast<CallBase>(Copies[Call]));
  }
  for (CallBase *Call : Calls) {
    if (Function *Clone = Clones.lookup(Call->getCalledFunction())) {
      Call->setCalledFunction(Clone);
    } else {
      setClass(*Call, Class);
      setArena(*Call, In);
    }
  }
  return Clones;
}

} // namespace stockade
