// The entry point through which opt, rustc and clang load the passes.

#include "support/Options.h"
#include "c/Passes.h"
#include "classify/Explain.h"
#include "classify/Passes.h"
#include "confine/Passes.h"
#include "gate/Passes.h"
#include "marks/Marks.h"
#include "relocate/Passes.h"
#include "report/Passes.h"
#include "support/Policy.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Plugins/PassPlugin.h"

using namespace llvm;
using namespace stockade;

/// Makes \p Pass available to `opt -passes=Name`.
template <typename Pass, typename Manager = ModulePassManager>
static void registerName(PassBuilder &Builder, StringRef Name) {
  Builder.registerPipelineParsingCallback(
      [Name](StringRef Wanted, Manager &Passes,
             ArrayRef<PassBuilder::PipelineElement>) {
        if (Wanted != Name)
          return false;
        Passes.addPass(Pass());
        return true;
      });
}

static void registerNames(PassBuilder &Builder) {
  registerName<ExpandMarksPass>(Builder, "stockade-expand-marks");
  registerName<DropSafeMarksPass, FunctionPassManager>(
      Builder, "stockade-drop-safe-marks");
  registerName<KeepAllocatorPass>(Builder, "stockade-keep-allocator");
  registerName<InlineSysrootPass>(Builder, "stockade-inline-sysroot");
  registerName<AllocatorPass>(Builder, "stockade-allocator");
  registerName<ClassifyPass>(Builder, "stockade-classify");
  registerName<SpareBacktracePass>(Builder, "stockade-spare-backtrace");
  registerName<GatePass>(Builder, "stockade-gate");
  registerName<RelocatePass>(Builder, "stockade-relocate");
  registerName<ConfinePass>(Builder, "stockade-confine");
  registerName<PruneChecksPass, FunctionPassManager>(Builder,
                                                     "stockade-prune-checks");
  registerName<HoistChecksPass, FunctionPassManager>(Builder,
                                                     "stockade-hoist-checks");
  registerName<ShareTestsPass, FunctionPassManager>(Builder,
                                                    "stockade-share-tests");
  registerName<LowerPass>(Builder, "stockade-lower");
}

static void startCrate(ModulePassManager &Passes, OptimizationLevel Level) {
  if (!Options::get().InRustc)
    return;
  Passes.addPass(ExpandMarksPass());
  Passes.addPass(KeepAllocatorPass());
  if (Level == OptimizationLevel::O0)
    Passes.addPass(NoteUnoptimisedPass());
}

namespace {
/// Each check has its position by now, and line tables slow the optimiser down.
struct DropLineTablesPass : PassInfoMixin<DropLineTablesPass> {
  static PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    StripDebugInfo(M);
    return PreservedAnalyses::none();
  }
};
} // namespace

static void startWholeProgram(ModulePassManager &Passes, OptimizationLevel) {
  if (!Options::get().isolates())
    return Passes.addPass(RemoveMarksPass());
  // The default allocator's entry points come in a module that skips the
  // pipeline of a crate.
  Passes.addPass(KeepAllocatorPass());
  Passes.addPass(InlineSysrootPass());
  Passes.addPass(AllocatorPass());
  Passes.addPass(ClassifyPass());
  Passes.addPass(RelocatePass());
  Passes.addPass(ConfinePass());
  Passes.addPass(GatePass());
  Passes.addPass(SpareBacktracePass());
  // The verifier finds its way in the final IR by the lines.
  if (Options::get().DropDebugInfo && Options::get().Report.empty())
    Passes.addPass(DropLineTablesPass());
}

static void registerPasses(PassBuilder &Builder) {
  registerNames(Builder);
  registerCPipeline(Builder);
  Builder.registerPipelineStartEPCallback(startCrate);
  Builder.registerFullLinkTimeOptimizationEarlyEPCallback(startWholeProgram);
  Builder.registerPeepholeEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(DropSafeMarksPass());
        Passes.addPass(PruneChecksPass());
      });
  Builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &Passes, OptimizationLevel) {
        Passes.addPass(HoistChecksPass());
      });
  Builder.registerFullLinkTimeOptimizationLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel Level) {
        if (!Options::get().isolates())
          return;
        if (Level != OptimizationLevel::O0)
          Passes.addPass(createModuleToFunctionPassAdaptor(ShareTestsPass()));
        Passes.addPass(LowerPass());
        Passes.addPass(ReportPass());
      });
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
  if (Options::get().isolates() && !M.getNamedGlobal(PolicySymbol))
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
