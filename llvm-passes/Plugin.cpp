// The entry point through which opt, rustc and clang load the passes, and the
// order in which they run.

#include "abi/Abi.h"
#include "c/Passes.h"
#include "classify/Passes.h"
#include "confine/Passes.h"
#include "gate/Passes.h"
#include "heap/Passes.h"
#include "lower/Passes.h"
#include "marks/Marks.h"
#include "optimise/Passes.h"
#include "prepare/Passes.h"
#include "relocate/Passes.h"
#include "report/Passes.h"
#include "support/Diagnostics.h"
#include "support/Options.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"
#include "llvm/Support/Process.h"
#include "llvm/Transforms/IPO/DeadArgumentElimination.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"

using namespace llvm;
using namespace stockade;

static void addRelocation(ModulePassManager &Passes) {
  Passes.addPass(RelocateHeapPass());
  Passes.addPass(TagSlotsPass());
  Passes.addPass(RelocateGlobalsPass());
  Passes.addPass(LendSignalStackPass());
}

static void addGates(ModulePassManager &Passes) {
  Passes.addPass(GateCallsPass());
  Passes.addPass(GatherSectionsPass());
}

/// The passes that act on the annotations.
static ModulePassManager enforcement() {
  ModulePassManager Passes;
  addRelocation(Passes);
  Passes.addPass(ConfineCallsPass());
  Passes.addPass(ConfinePass());
  addGates(Passes);
  return Passes;
}

/// From a program with marks to one with annotations.
static void addClassification(ModulePassManager &Passes) {
  Passes.addPass(RemoveDeadCodePass());
  Passes.addPass(VetLibraryPass());
  Passes.addPass(TrustCratesPass());
  Passes.addPass(NormalisePass());
  Passes.addPass(BoundWipesPass());
  Passes.addPass(LiftAssemblyPass());
  Passes.addPass(ModuleAssemblyPass());
  Passes.addPass(SolvePass());
  Passes.addPass(EnforceDemandsPass());
  Passes.addPass(WarnOfAssemblyPass());
  if (Options::get().CheckAnalysis)
    Passes.addPass(ObservePass());
  Passes.addPass(ApplyPass());
  Passes.addPass(StampPass());
  if (Options::get().reports())
    Passes.addPass(NoteFactsPass());
  Passes.addPass(ForgetClassificationPass());
  Passes.addPass(TestBoundsPass());
  Passes.addPass(ConfineReadsPass());
  if (Options::get().reports())
    Passes.addPass(SaveForVerifierPass(enforcement()));
  Passes.addPass(UseContainersPass());
  Passes.addPass(KeepEscapesPass());
  Passes.addPass(RemoveMarksPass());
}

static void addLowering(ModulePassManager &Passes) {
  Passes.addPass(PruneByRangesPass());
  Passes.addPass(LowerChecksPass());
  Passes.addPass(LowerBlocksPass());
  Passes.addPass(LowerCallChecksPass());
  Passes.addPass(LowerRedirectsPass());
  Passes.addPass(LowerKeepsPass());
  Passes.addPass(LowerStepsPass());
  Passes.addPass(LowerFramesPass());
  Passes.addPass(EraseMarkersPass());
}

static void startCrate(ModulePassManager &Passes, OptimizationLevel Level) {
  if (!Options::get().InRustc)
    return;
  Passes.addPass(ExpandMarksPass());
  Passes.addPass(KeepAllocatorPass());
  Passes.addPass(NotePlainSlotsPass());
  if (Level == OptimizationLevel::O0) {
    Passes.addPass(NoteUnoptimisedPass());
    Passes.addPass(AbridgeSysrootPass());
  }
}

static void startWholeProgram(ModulePassManager &Passes, OptimizationLevel) {
  if (!Options::get().isolates())
    return Passes.addPass(RemoveMarksPass());
  Passes.addPass(DropFallbacksPass());
  // The default allocator's entry points come in a module that skips the
  // pipeline of a crate.
  Passes.addPass(KeepAllocatorPass());
  Passes.addPass(InlineSysrootPass());
  Passes.addPass(AllocatorPass());
  addClassification(Passes);
  Passes.addPass(enforcement());
  Passes.addPass(SpareBacktracePass());
  // The verifier finds its way in the final IR by the lines.
  if (Options::get().DropDebugInfo && !Options::get().reports())
    Passes.addPass(DropLineTablesPass());
}

static void finishWholeProgram(ModulePassManager &Passes,
                               OptimizationLevel Level) {
  if (!Options::get().isolates())
    return;
  if (Level != OptimizationLevel::O0)
    Passes.addPass(createModuleToFunctionPassAdaptor(ForwardLocalsPass()));
  Passes.addPass(createModuleToFunctionPassAdaptor(KeepMergedPass()));
  if (Level != OptimizationLevel::O0)
    Passes.addPass(createModuleToFunctionPassAdaptor(ShareTestsPass()));
  addLowering(Passes);
  Passes.addPass(TagFunctionsPass());
  if (Options::get().reports()) {
    Passes.addPass(SaveCensusPass());
    Passes.addPass(SaveReportPass());
  }
  if (Level != OptimizationLevel::O0)
    Passes.addPass(HideColdCallsPass());
  if (Options::get().IsLibrary)
    Passes.addPass(WeakenSharedPass());
  Passes.addPass(ChooseRuntimePass());
}

/// From the checked code of one heap to code that serves them all.
static void addHeapSharing(ModulePassManager &Passes) {
  Passes.addPass(RestrictHeapCallsPass());
  Passes.addPass(PassRecordPass());
  Passes.addPass(SeparateHeapsPass());
  Passes.addPass(createModuleToFunctionPassAdaptor(SimplifyCFGPass()));
  Passes.addPass(GlobalDCEPass());
  Passes.addPass(DeadArgumentEliminationPass());
}

/// The compiler wrapper asks for these passes by setting STOCKADE_CONFINE_C.
static void finishCFile(ModulePassManager &Outer, OptimizationLevel,
                        ThinOrFullLTOPhase) {
  std::optional<std::string> Wanted =
      sys::Process::GetEnv("STOCKADE_CONFINE_C");
  if (!Wanted)
    return;
  bool IsLibrary = *Wanted != "heap";
  // Each checked heap sees what it may write as the whole region.
  Options::get().HasArenas = IsLibrary;
  if (!IsLibrary)
    Options::get().OneSite = "the allocator";
  ModulePassManager Passes;
  if (IsLibrary)
    Passes.addPass(LibcPointersPass());
  Passes.addPass(AnnotateMemoryPass());
  if (IsLibrary)
    Passes.addPass(AnnotateCallsPass());
  else
    Passes.addPass(AnnotateHeapCallsPass());
  Passes.addPass(RelocateGlobalsPass());
  if (IsLibrary)
    Passes.addPass(TestBoundsPass());
  Passes.addPass(ConfineReadsPass());
  Passes.addPass(KeepEscapesPass(KeepEscapesPass::Steps::All));
  Passes.addPass(ConfineCallsPass());
  Passes.addPass(ConfinePass());
  Passes.addPass(createModuleToFunctionPassAdaptor(KeepMergedPass()));
  Passes.addPass(createModuleToFunctionPassAdaptor(HoistChecksPass()));
  // The allocator is in every program, where its size matters more.
  if (IsLibrary)
    Passes.addPass(createModuleToFunctionPassAdaptor(ShareTestsPass()));
  addLowering(Passes);
  if (IsLibrary) {
    Passes.addPass(GateLibcCallbacksPass());
    Passes.addPass(LinkConfinedCallsPass());
    Passes.addPass(GateOtherCallsPass());
    Passes.addPass(PlaceInSectionsPass());
    Passes.addPass(TagFunctionsPass());
    Passes.addPass(AddFallbackPass());
  } else {
    addHeapSharing(Passes);
    // The long loops of other C gain nothing by this.
    Passes.addPass(HideColdCallsPass());
  }
  if (sys::Process::GetEnv("STOCKADE_STRIP_LINES"))
    Passes.addPass(DropLineTablesPass());
  Outer.addPass(ConfineFilePass(std::move(Passes)));
}

/// Makes what \p Add adds available to `opt -passes=stockade-Name`.
template <typename Manager>
static void registerGroup(PassBuilder &Builder, StringRef Name,
                          void (*Add)(Manager &)) {
  Builder.registerPipelineParsingCallback(
      [Name, Add](StringRef Wanted, Manager &Passes,
                  ArrayRef<PassBuilder::PipelineElement>) {
        if (!Wanted.consume_front("stockade-") || Wanted != Name)
          return false;
        Add(Passes);
        return true;
      });
}

template <typename Pass, typename Manager = ModulePassManager>
static void registerName(PassBuilder &Builder, StringRef Name) {
  registerGroup<Manager>(Builder, Name,
                         [](Manager &Passes) { Passes.addPass(Pass()); });
}

static void registerNames(PassBuilder &Builder) {
  registerGroup(Builder, "classify", addClassification);
  registerGroup(Builder, "relocate", addRelocation);
  registerGroup(Builder, "gate", addGates);
  registerGroup(Builder, "lower", addLowering);
  registerGroup(Builder, "share-heap", addHeapSharing);

  registerName<ExpandMarksPass>(Builder, "expand-marks");
  registerName<DropSafeMarksPass, FunctionPassManager>(Builder,
                                                       "drop-safe-marks");
  registerName<RemoveMarksPass>(Builder, "remove-marks");
  registerName<KeepAllocatorPass>(Builder, "keep-allocator");
  registerName<NotePlainSlotsPass>(Builder, "note-plain-slots");
  registerName<NoteUnoptimisedPass>(Builder, "note-unoptimised");
  registerName<AbridgeSysrootPass>(Builder, "abridge-sysroot");
  registerName<DropFallbacksPass>(Builder, "drop-fallbacks");
  registerName<InlineSysrootPass>(Builder, "inline-sysroot");
  registerName<AllocatorPass>(Builder, "allocator");
  registerName<RemoveDeadCodePass>(Builder, "remove-dead-code");
  registerName<VetLibraryPass>(Builder, "vet-library");
  registerName<WeakenSharedPass>(Builder, "weaken-shared");
  registerName<TrustCratesPass>(Builder, "trust-crates");
  registerName<NormalisePass>(Builder, "normalise");
  registerName<BoundWipesPass>(Builder, "bound-wipes");
  registerName<LiftAssemblyPass>(Builder, "lift-assembly");
  registerName<ModuleAssemblyPass>(Builder, "module-assembly");
  registerName<SolvePass>(Builder, "solve");
  registerName<EnforceDemandsPass>(Builder, "enforce-demands");
  registerName<WarnOfAssemblyPass>(Builder, "warn-of-assembly");
  registerName<ObservePass>(Builder, "observe");
  registerName<ApplyPass>(Builder, "apply");
  registerName<StampPass>(Builder, "stamp");
  registerName<ForgetClassificationPass>(Builder, "forget-classification");
  registerName<RelocateHeapPass>(Builder, "relocate-heap");
  registerName<TagSlotsPass>(Builder, "tag-slots");
  registerName<RelocateGlobalsPass>(Builder, "relocate-globals");
  registerName<LendSignalStackPass>(Builder, "lend-signal-stack");
  registerName<TestBoundsPass>(Builder, "test-bounds");
  registerName<ConfineReadsPass>(Builder, "confine-reads");
  registerName<UseContainersPass>(Builder, "use-containers");
  registerName<KeepEscapesPass>(Builder, "keep-escapes");
  registerName<KeepMergedPass, FunctionPassManager>(Builder, "keep-merged");
  registerName<ConfineCallsPass>(Builder, "confine-calls");
  registerName<ConfinePass>(Builder, "confine");
  registerName<GateCallsPass>(Builder, "gate-calls");
  registerName<GatherSectionsPass>(Builder, "gather-sections");
  registerName<SpareBacktracePass>(Builder, "spare-backtrace");
  registerName<DropLineTablesPass>(Builder, "drop-line-tables");
  registerName<PruneChecksPass, FunctionPassManager>(Builder, "prune-checks");
  registerName<UnswitchRefusalsPass, FunctionPassManager>(Builder,
                                                          "unswitch-refusals");
  registerName<HoistChecksPass, FunctionPassManager>(Builder, "hoist-checks");
  registerName<ForwardLocalsPass, FunctionPassManager>(Builder,
                                                       "forward-locals");
  registerName<ShareTestsPass, FunctionPassManager>(Builder, "share-tests");
  registerName<PruneByRangesPass>(Builder, "prune-by-ranges");
  registerName<LowerChecksPass>(Builder, "lower-checks");
  registerName<LowerBlocksPass>(Builder, "lower-blocks");
  registerName<LowerCallChecksPass>(Builder, "lower-call-checks");
  registerName<TagFunctionsPass>(Builder, "tag-functions");
  registerName<LowerRedirectsPass>(Builder, "lower-redirects");
  registerName<LowerKeepsPass>(Builder, "lower-keeps");
  registerName<LowerStepsPass>(Builder, "lower-steps");
  registerName<LowerFramesPass>(Builder, "lower-frames");
  registerName<EraseMarkersPass>(Builder, "erase-markers");
  registerName<HideColdCallsPass>(Builder, "hide-cold-calls");
  registerName<ChooseRuntimePass>(Builder, "choose-runtime");
  registerName<NoteFactsPass>(Builder, "note-facts");
  registerName<SaveCensusPass>(Builder, "save-census");
  registerName<SaveReportPass>(Builder, "save-report");
}

static void registerPasses(PassBuilder &Builder) {
  registerNames(Builder);
  Builder.registerPipelineStartEPCallback(startCrate);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(startWholeProgram);
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(DropSafeMarksPass());
        Passes.addPass(PruneChecksPass());
      });
  Builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(UnswitchRefusalsPass());
        Passes.addPass(KeepMergedPass());
        Passes.addPass(HoistChecksPass());
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(finishWholeProgram);
  Builder.registerOptimizerLastEPCallback(finishCFile);
}

/// Code generation would crash on invalid IR, or quietly mistranslate it.
static void demandValid(const Module &M) {
  std::string Objections;
  raw_string_ostream Stream(Objections);
  // Debug information that is broken only misleads a debugger.
  bool HasBrokenDebugInfo = false;
  if (verifyModule(M, &Stream, &HasBrokenDebugInfo))
    failBuild("internal error: isolating `" + Options::get().Program +
              "` produced invalid code. This is a bug in Stockade; please "
              "report it.\n" +
              StringRef(Objections).take_front(2000).rtrim());
}

/// The bitcode in an rlib keeps its marks and line tables for the whole-program
/// step. The machine code beside it serves build scripts and the like.
extern "C" void stockade_before_machine_code(LLVMModuleRef Wrapped) {
  Module &M = *unwrap(Wrapped);
  if (Options::get().isolates() && !M.getNamedGlobal(abi::symbol::Policy))
    failBuild("these compiler options skip the whole-program step, so `" +
              Options::get().Program + "` cannot be isolated");
  removeAllMarks(M);
  if (Options::get().DropDebugInfo)
    StripDebugInfo(M);
  if (Options::get().isolates())
    demandValid(M);
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "stockade", "1", registerPasses};
}
