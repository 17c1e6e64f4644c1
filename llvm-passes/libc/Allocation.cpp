#include "libc/Allocation.h"

#include "libc/Effects.h"
#include "support/Annotations.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/InstrTypes.h"

using namespace llvm;

namespace stockade {

using enum AllocationKind;

static AllocationKind rustKind(const Function &F) {
  if (F.hasFnAttribute(AllocatorAttr))
    return StringSwitch<AllocationKind>(
               F.getFnAttribute(AllocatorAttr).getValueAsString())
        .Case("alloc", RustAlloc)
        .Case("alloc_zeroed", RustAllocZeroed)
        .Case("realloc", RustRealloc)
        .Case("dealloc", RustDealloc)
        .Default(None);

  if (F.getFnAttribute("alloc-family").getValueAsString() != "__rust_alloc")
    return None;
  auto Is = [Kind = F.getAttributes().getAllocKind()](AllocFnKind Wanted) {
    return (Kind & Wanted) != AllocFnKind::Unknown;
  };
  if (Is(AllocFnKind::Free))
    return RustDealloc;
  if (Is(AllocFnKind::Realloc))
    return RustRealloc;
  if (Is(AllocFnKind::Alloc))
    return Is(AllocFnKind::Zeroed) ? RustAllocZeroed : RustAlloc;
  return None;
}

AllocationKind allocationKind(const Function &Callee) {
  if (AllocationKind Kind = rustKind(Callee); Kind != None)
    return Kind;
  const LibcFunction *Entry =
      Callee.isDeclaration() ? lookupLibc(Callee) : nullptr;
  return Entry ? Entry->Allocation : None;
}

AllocationKind allocationKind(const CallBase &Call) {
  // Two crates may declare one function with different types, which
  // getCalledFunction would take for an indirect call.
  const auto *Callee = dyn_cast<Function>(Call.getCalledOperand());
  return Callee && !Call.arg_empty() ? allocationKind(*Callee) : None;
}

bool createsObject(AllocationKind Kind) {
  return is_contained({RustAlloc, RustAllocZeroed, Allocate, AllocateInto, Map},
                      Kind);
}

bool releasesBlock(AllocationKind Kind) {
  return is_contained({RustRealloc, RustDealloc, Reallocate, Free}, Kind);
}

bool resizesObject(AllocationKind Kind) {
  return is_contained({RustRealloc, Reallocate, Remap}, Kind);
}

bool isRustAllocator(AllocationKind Kind) {
  return is_contained({RustAlloc, RustAllocZeroed, RustRealloc, RustDealloc},
                      Kind);
}

bool isMappingCall(AllocationKind Kind) {
  return is_contained({Map, Remap, Unmap, AlterMapping}, Kind);
}

} // namespace stockade
