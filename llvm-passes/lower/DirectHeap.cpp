#include "lower/DirectHeap.h"

#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace stockade {

/// Any block has the first alignment, and one of that size has the second.
static constexpr uint64_t LeastAlignment = 8, MallocAlignment = 16;

static bool mallocAligns(const CallBase &Allocation) {
  uint64_t Size = 0, Alignment = 0;
  std::ignore = match(Allocation.getArgOperand(0), m_ConstantInt(Size));
  return match(Allocation.getArgOperand(1), m_ConstantInt(Alignment)) &&
         Alignment <= std::clamp(Size, LeastAlignment, MallocAlignment);
}

void callHeapsDirectly(Module &M) {
  if (M.getFunction("__stockade_set_heap_mode"))
    return;
  for (Function &F : M) {
    for (CallBase *Call : collect<CallBase>(F)) {
      StringRef Name = Call->getCalledOperand()->getName();
      if (Name.consume_front("__stockade_") &&
          (is_contained<StringRef>({"safe_malloc", "free", "realloc"}, Name) ||
           (Name == "unsafe_alloc" && mallocAligns(*Call))))
        Call->setCalledOperand(runtimeFunction(M, "__stockade_direct_" + Name,
                                               Call->getFunctionType()));
    }
  }
}

} // namespace stockade
