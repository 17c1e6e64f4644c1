// Decides how each call that leaves a C or C++ file is confined.

#include "c/Passes.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Markers.h"
#include "support/Tags.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static void annotateCall(CallBase &Call) {
  auto *Target = dyn_cast<GlobalValue>(Call.getCalledOperand());
  auto *Callee =
      dyn_cast_or_null<Function>(Target ? Target->getAliaseeObject() : nullptr);
  if (!Callee) {
    if (!Call.isInlineAsm()) {
      setGated(Call);
      setAcceptedTags(Call, {static_cast<uint32_t>(abi::CTag),
                             signatureTag(*Call.getFunctionType())});
    }
    return;
  }
  if (Callee->isIntrinsic() || !Callee->isDeclarationForLinker())
    return;

  setChecked(Call);
  if (Callee->hasFnAttribute(Attribute::ReturnsTwice) ||
      callsLibcWith(Call, LibcFunction::DirectFromC))
    return;
  const LibcFunction *Entry = lookupLibc(Call);
  if (!Entry || needsGate(Call, *Entry))
    setGated(Call);
}

PreservedAnalyses AnnotateCallsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M)
    if (!F.hasFnAttribute(Attribute::Naked))
      for (CallBase *Call : collect<CallBase>(F))
        annotateCall(*Call);
  return PreservedAnalyses::none();
}

} // namespace stockade
