// FunctionBuilder: the instructions that have an effect.

#include "marks/Marks.h"
#include "model/Builder.h"
#include "support/Writes.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using stockade::flow::Op;

namespace stockade::model {

flow::Site FunctionBuilder::site(Site New) {
  Sites.push_back(New);
  return Sites.size() - 1;
}

void FunctionBuilder::use(Op Kind, Address Used, flow::Site Where) {
  if (Used)
    Code.Body.push_back({.Kind = Kind, .Source = Used.Base, .Where = Where});
}

void FunctionBuilder::store(Address At, uint64_t Size, Address Stored) {
  if (At && Stored)
    Code.Body.push_back({.Kind = Op::Store,
                         .Target = exact(Stored),
                         .Source = At.Base,
                         .Offset = At.Offset,
                         .Stride = At.Stride,
                         .Size = Size});
}

void FunctionBuilder::storeValue(Value *Pointer, Value *Stored) {
  // Unsafe code may copy pointers as numbers, a word or a byte at a time.
  bool IsRawCopy = isa<LoadInst>(Stored) &&
                   isMark(*getUnderlyingObject(Pointer), MarkKind::Untrusted);
  for (unsigned Part = 0; Part < partCount(Stored->getType()); ++Part) {
    auto [Offset, Size] = extentOf(Stored->getType(), Part);
    if (Address Held = trace(Stored, Part,
                             IsRawCopy ? Purpose::Addressing : Purpose::Moving))
      store(trace(Pointer).moved(Offset), Size, Held);
  }
}

void FunctionBuilder::translate(Function &F) {
  summariseFormatting(F);
  for (Instruction &I : instructions(F))
    translate(I);
  finishMerges();
}

void FunctionBuilder::translate(Instruction &I) {
  for (const Write &Each : writesOf(I)) {
    Value *Pointer = Each.Pointer->get();
    if (!isa<AllocaInst, GlobalVariable>(getUnderlyingObject(Pointer)))
      use(Op::Write, trace(Pointer), site({&I, Site::Role::Write}));
  }

  if (auto *Store = dyn_cast<StoreInst>(&I)) {
    if (!Summarised.contains(&Store->getOperandUse(0)))
      storeValue(Store->getPointerOperand(), Store->getValueOperand());
  } else if (auto *Exchange = dyn_cast<AtomicCmpXchgInst>(&I)) {
    storeValue(Exchange->getPointerOperand(), Exchange->getNewValOperand());
  } else if (auto *Update = dyn_cast<AtomicRMWInst>(&I)) {
    storeValue(Update->getPointerOperand(), Update->getValOperand());
  } else if (auto *Call = dyn_cast<CallBase>(&I)) {
    translateCall(*Call);
  } else if (isa<ReturnInst>(I)) {
    for (unsigned Part = 0; Part < Code.Results; ++Part)
      include(static_cast<flow::Value>(Code.Parameters + Part),
              trace(I.getOperand(0), Part));
  }
}

} // namespace stockade::model
