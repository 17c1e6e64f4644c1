#include "optimise/Extent.h"

#include "abi/Abi.h"
#include "support/Runtime.h"

using namespace llvm;

namespace stockade {

Extent Extent::of(IRBuilderBase &B, Value *First, Value *Steps, int64_t Stride,
                  uint64_t Size) {
  uint64_t Pace = std::abs(Stride);
  Value *Distance = B.CreateMul(Steps, B.getInt64(Pace));
  uint64_t MostSteps = abi::ArenaGap / 4 / std::max<uint64_t>(Pace, 1);
  return {Stride < 0 ? B.CreateSub(First, Distance) : First,
          B.CreateAdd(Distance, B.getInt64(Size)),
          B.CreateICmpULE(Steps, B.getInt64(MostSteps))};
}

// C may be linked without the runtime, or be one of its heaps.
bool Extent::canAskFor(const CheckCall &Check) {
  return isa<Constant>(Check.site()) &&
         !isSeparatelyCompiled(*Check.getModule());
}

void Extent::ask(IRBuilderBase &B, Value *Site, BasicBlock *Refused) const {
  continueIf(B, IsValid, Refused);
  CallInst *Answer =
      callRuntime(B, abi::symbol::Admits, B.getInt1Ty(), {Start, Length, Site});
  Answer->setOnlyAccessesInaccessibleMemory();
  Answer->addFnAttr(Attribute::WillReturn);
  continueIf(B, Answer, Refused);
}

void continueIf(IRBuilderBase &B, Value *Condition, BasicBlock *Otherwise) {
  auto *Next =
      BasicBlock::Create(B.getContext(), "", Otherwise->getParent(), Otherwise);
  B.CreateCondBr(Condition, Next, Otherwise);
  B.SetInsertPoint(Next);
}

} // namespace stockade
