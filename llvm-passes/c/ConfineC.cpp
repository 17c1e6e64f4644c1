// The passes run when clang has finished optimising. The code is then as fast
// as it would have been, and whatever the optimiser made of undefined
// behaviour, every write that is left gets its check.

#include "c/Passes.h"

#include "c/Steps.h"
#include "confine/Passes.h"
#include "gate/Stubs.h"
#include "relocate/Passes.h"
#include "support/Annotations.h"
#include "libc/Effects.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace stockade {

namespace {
/// What the value of STOCKADE_CONFINE_C asks for.
enum class Subject : std::uint8_t {
  Library,
  /// The runtime's own allocator, whose calls are all trusted.
  Runtime,
};

struct ConfineCPass : PassInfoMixin<ConfineCPass> {
  explicit ConfineCPass(Subject Compiled) : Compiled(Compiled) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &Analyses) const;
  static bool isRequired() { return true; }

  Subject Compiled;
};
} // namespace

static void annotate(Module &M, Subject Compiled) {
  if (Compiled == Subject::Library)
    confineLibcPointers(M);
  SmallVector<Function *> Defined;
  for (Function &F : M)
    if (!F.isDeclaration() && !F.hasFnAttribute(Attribute::Naked))
      Defined.push_back(&F);
  annotateGlobals(M);
  for (Function *F : Defined) {
    annotateLocals(*F);
    tagUnsafeSlots(*F);
    if (Compiled == Subject::Library)
      annotateCalls(*F);
    annotateWrites(*F);
  }
}

/// A function handed to libc, such as the start of a thread, would otherwise
/// keep its return addresses on a stack that C may write.
static void gateCallbacks(Module &M) {
  SmallSetVector<Function *, 4> Callbacks;
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if ((lookupLibc(*Call) && isGated(*Call)) ||
          callsLibcWith(*Call, LibcFunction::StartsThread))
        for (Value *Arg : Call->args())
          if (auto *Callback = dyn_cast<Function>(Arg))
            Callbacks.insert(Callback);
  for (Function *Callback : Callbacks)
    if (!Callback->isVarArg() && !Callback->hasComdat())
      gateCallback(*Callback);
}

static void gateCalls(Module &M) {
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (isGated(*Call))
        gateCall(*Call);
}

PreservedAnalyses ConfineCPass::run(Module &M,
                                    ModuleAnalysisManager &Analyses) const {
  const Triple &Target = M.getTargetTriple();
  if (Target.getArch() != Triple::x86_64 || !Target.isOSLinux() ||
      Target.isX32())
    return PreservedAnalyses::all();

  setSeparatelyCompiled(M);
  annotate(M, Compiled);
  relocateGlobals(M);
  Analyses.invalidate(M, ConfinePass::run(M, Analyses));
  createModuleToFunctionPassAdaptor(HoistChecksPass()).run(M, Analyses);
  // The allocator is in every program, where its size matters more.
  if (Compiled == Subject::Library)
    createModuleToFunctionPassAdaptor(ShareTestsPass()).run(M, Analyses);
  LowerPass::run(M, Analyses);
  if (Compiled == Subject::Library) {
    gateCallbacks(M);
    linkConfinedCalls(M);
    gateCalls(M);
    placeInSections(M);
    addFallbackRuntime(M);
  }
  if (sys::Process::GetEnv("STOCKADE_STRIP_LINES"))
    StripDebugInfo(M);
  return PreservedAnalyses::none();
}

void registerCPipeline(PassBuilder &Builder) {
  std::optional<std::string> Wanted =
      sys::Process::GetEnv("STOCKADE_CONFINE_C");
  if (!Wanted)
    return;
  Subject Compiled = *Wanted == "runtime" ? Subject::Runtime : Subject::Library;
  Builder.registerOptimizerLastEPCallback([Compiled](ModulePassManager &Passes,
                                                     OptimizationLevel,
                                                     ThinOrFullLTOPhase) {
    Passes.addPass(ConfineCPass(Compiled));
  });
}

} // namespace stockade
