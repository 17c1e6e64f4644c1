// Expands each redirect into a mask, or into an offset from %gs.

#include "abi/Abi.h"
#include "confine/Address.h"
#include "confine/Redirect.h"
#include "lower/Census.h"
#include "lower/Passes.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"
#include "support/Writes.h"

using namespace llvm;

namespace stockade {

static constexpr unsigned GsAddressSpace = 256;

/// Whether \p Pointer is the destination of one instruction, rather than of
/// something that may become a call.
static bool takesSegment(const Use &Pointer) {
  auto &Writer = *cast<Instruction>(Pointer.getUser());
  if (!isa<StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(Writer))
    return false;
  // LLVM drops the segment when it finds that the result only sets a flag.
  if (isa<AtomicRMWInst>(Writer) && !Writer.use_empty())
    return false;
  Write Written = writesOf(Writer).front();
  return Written.Pointer == &Pointer &&
         (!Writer.isAtomic() || Written.Size <= sizeof(uint64_t));
}

/// Makes the writes through \p Absolute use \p Relative, the same place as an
/// offset from %gs.
static void useSegment(Instruction &Absolute, Value *Relative) {
  for (Use &Pointer : make_early_inc_range(Absolute.uses())) {
    if (takesSegment(Pointer)) {
      Pointer.set(Relative);
    } else if (auto *Field = dyn_cast<GetElementPtrInst>(Pointer.getUser())) {
      SmallVector<Value *> Indices(Field->indices());
      useSegment(*Field, IRBuilder<>(Field).CreateGEP(
                             Field->getSourceElementType(), Relative, Indices));
      if (Field->use_empty())
        Field->eraseFromParent();
    }
  }
}

static void lowerRedirect(RedirectCall &Marker, const Region &Unsafe) {
  // Masking the object rather than its field lets the back end share the
  // result between blocks and lift it out of loops.
  Linear Address = Linear::of(Marker.address(), Marker.getDataLayout());
  auto Offset = static_cast<int64_t>(Address.Offset);
  bool IsField = Address.Terms.size() == 1 && Address.root() &&
                 isWithinRedirectReach(Offset);
  Value *Masked = IsField ? Address.root() : Marker.address();
  Offset = IsField ? Offset : 0;

  IRBuilder<> B(&Marker);
  if (Options::get().Confinement == abi::Confinement::Segue) {
    Value *Relative = B.CreateIntToPtr(Unsafe.maskedOffset(B, Masked),
                                       B.getPtrTy(GsAddressSpace));
    useSegment(Marker, offsetBy(B, Relative, Offset));
  }
  if (!Marker.use_empty())
    Marker.replaceAllUsesWith(offsetBy(B, Unsafe.mask(B, Masked), Offset));
  Marker.eraseFromParent();
}

PreservedAnalyses LowerRedirectsPass::run(Module &M,
                                          ModuleAnalysisManager &Analyses) {
  const Region Unsafe(M);
  Census &Counted = carried<Census>(M, Analyses);
  for (Function &F : M)
    for (RedirectCall *Marker : collect<RedirectCall>(F)) {
      lowerRedirect(*Marker, Unsafe);
      ++Counted.Redirects;
    }
  return PreservedAnalyses::none();
}

} // namespace stockade
