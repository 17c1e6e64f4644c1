#include "relocate/Passes.h"
#include "support/Annotations.h"
#include "support/Markers.h"
#include "support/Options.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

/// Programs find out how deep the stack is from the distance between two
/// locals, which must then share a mirror. Those are scalars, or are seen to be
/// cast.
static bool mayBeProbe(const AllocaInst &Slot) {
  std::optional<TypeSize> Size = Slot.getAllocationSize(Slot.getDataLayout());
  return (Size && Size->getFixedValue() <= sizeof(int)) ||
         (any_of(Slot.users(), IsaPred<PtrToIntInst>) &&
          none_of(Slot.users(), IsaPred<GetElementPtrInst>));
}

static Mirror mirrorOf(const AllocaInst &Slot) {
  if (classOf(Slot) == MemoryClass::Held)
    return Mirror::Held;
  return Options::get().HasArenas && isPlainData(Slot) && !mayBeProbe(Slot)
             ? Mirror::Data
             : Mirror::Unsafe;
}

void tagUnsafeSlots(Function &F) {
  for (AllocaInst *Slot : collect<AllocaInst>(F))
    if (classOf(*Slot) != MemoryClass::Safe)
      SlotTag::create(*Slot, mirrorOf(*Slot));
}

PreservedAnalyses TagSlotsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    tagUnsafeSlots(F);
  return PreservedAnalyses::none();
}

} // namespace stockade
