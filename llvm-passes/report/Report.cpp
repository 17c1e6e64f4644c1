// Writes the raw facts. tools/cargo-stockade/src/facts.rs defines their format.

#include "abi/Abi.h"
#include "classify/Classification.h"
#include "classify/Explain.h"
#include "marks/Marks.h"
#include "model/Arenas.h"
#include "report/Passes.h"
#include "report/Places.h"
#include "report/Save.h"
#include "support/Annotations.h"
#include "support/Diagnostics.h"

#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace stockade {
namespace {

using Locations = DenseMap<const Value *, const DILocation *>;

/// Outlives the classification, since the checks are counted much later.
class Facts {
public:
  void addObjects(Module &M, const model::Model &Modelled,
                  const flow::Verdict &Verdict);
  void addCall(const CallBase &Call);
  void addCheck(const CallBase &Call) { Checks.push_back(trace(&Call)); }
  void addAssembly(const CallBase &Call) { Assembly.push_back(trace(&Call)); }
  json::Value take();

private:
  json::Array trace(const Instruction *At) {
    return Known.trace(At ? At->getDebugLoc().get() : nullptr);
  }
  void addObject(StringRef Kind, json::Array Made, const model::Model &Modelled,
                 const flow::Reason &Because, std::optional<abi::Arena> In,
                 StringRef Symbol = {});
  void addStatics(Module &M, const model::Model &Modelled,
                  const flow::Verdict &Verdict);

  Places Known;
  bool IsOutOfBudget = false;
  json::Array Objects, Operations, ForeignCalls, Assembly, Checks;
};

} // namespace

static json::Value nameOf(flow::Cause Why) {
  switch (Why) {
  case flow::Cause::None:
  case flow::Cause::Indexed:
  case flow::Cause::Suspect:
    return nullptr;
  case flow::Cause::Written:
    return "written";
  case flow::Cause::Foreign:
    return "foreign";
  case flow::Cause::Exposed:
    return "exposed";
  case flow::Cause::Crowded:
    return "crowded";
  case flow::Cause::Merged:
    return "merged";
  }
  failBuild("the report has no name for one of the solver's causes");
}

/// A stack slot has no position of its own. It gets that of its variable, or
/// else that of its first use.
static void locateSlots(Function &F, Locations &Into) {
  for (Instruction &I : instructions(F)) {
    if (isa<AllocaInst>(I))
      for (DbgVariableRecord *Variable : findDVRDeclares(&I))
        Into.try_emplace(&I, Variable->getDebugLoc().get());
    if (I.getDebugLoc() && I.getDebugLoc().getLine())
      for (const Value *Operand : I.operand_values())
        if (isa<AllocaInst>(Operand))
          Into.try_emplace(Operand, I.getDebugLoc().get());
  }
}

void Facts::addObject(StringRef Kind, json::Array Made,
                      const model::Model &Modelled, const flow::Reason &Because,
                      std::optional<abi::Arena> In, StringRef Symbol) {
  std::string Within;
  if (Because.Why != flow::Cause::None)
    Within = Modelled.Program.Functions[Because.Use.Function].Name;
  json::Array Route;
  for (flow::Point Call : Because.Route)
    Route.push_back(trace(instructionAt(Modelled, Call)));
  Objects.push_back(
      json::Object{{"kind", Kind},
                   {"symbol", Symbol.str()},
                   {"made", std::move(Made)},
                   {"cause", nameOf(Because.Why)},
                   {"held", flow::holds(Because.Why)},
                   {"arena", In ? json::Value(abi::nameOf(*In)) : nullptr},
                   {"within", Within},
                   {"route", std::move(Route)},
                   {"origin", trace(instructionAt(Modelled, Because.Origin))},
                   {"used", trace(instructionAt(Modelled, Because.Use))}});
}

void Facts::addStatics(Module &M, const model::Model &Modelled,
                       const flow::Verdict &Verdict) {
  DenseMap<GlobalVariable *, flow::Reason> Reasons;
  for (auto [Variable, Placed] : zip_equal(Modelled.Globals, Verdict.Globals))
    Reasons[Variable] = Placed.Because;
  for (GlobalVariable &Variable : M.globals()) {
    if (Variable.isConstant() || Variable.isDeclaration() ||
        Variable.hasAppendingLinkage())
      continue;
    SmallVector<DIGlobalVariableExpression *> Described;
    Variable.getDebugInfo(Described);
    json::Array Made;
    for (DIGlobalVariableExpression *Each : Described)
      if (DIGlobalVariable *Source = Each->getVariable();
          Source->getScope() && Source->getFile())
        Made.push_back(Known.number(*Source->getScope(), *Source->getFile(),
                                    Source->getLine(), 0));
    addObject("static", std::move(Made), Modelled, Reasons.lookup(&Variable),
              std::nullopt, Variable.getName());
  }
}

void Facts::addObjects(Module &M, const model::Model &Modelled,
                       const flow::Verdict &Verdict) {
  IsOutOfBudget = Verdict.IsOutOfBudget;
  // A heap site counts once for each calling context, and a slot only once.
  DenseMap<const Instruction *, flow::Reason> MovedSlots;
  for (const flow::Placement &Each : Verdict.Placements) {
    const Instruction *At = instructionAt(Modelled, Each.Allocation);
    if (!Each.IsHeap) {
      // A slot that is unsafe in any context counts as unsafe.
      flow::Reason &Known = MovedSlots[At];
      if (Known.Why == flow::Cause::None || flow::holds(Known.Why))
        Known = Each.Because;
      continue;
    }
    SmallVector<const DILocation *> Chain;
    Chain.push_back(At ? At->getDebugLoc().get() : nullptr);
    for (flow::Point Caller : Each.Because.Context)
      if (const Instruction *Call = instructionAt(Modelled, Caller))
        Chain.push_back(Call->getDebugLoc().get());
    addObject("heap", Known.trace(Chain), Modelled, Each.Because,
              At ? std::optional(model::arenaOfObject(*At, Each.Arena))
                 : std::nullopt);
  }

  for (Function *F : make_filter_range(Modelled.Functions, std::identity())) {
    Locations Slots;
    locateSlots(*F, Slots);
    for (Instruction &I : instructions(F))
      if (isa<AllocaInst>(I))
        addObject("stack", Known.trace(Slots.lookup(&I)), Modelled,
                  MovedSlots.lookup(&I),
                  model::arenaOfObject(I, flow::NoArena));
  }
  addStatics(M, Modelled, Verdict);
}

void Facts::addCall(const CallBase &Call) {
  if (std::optional<Mark> What = markOf(Call)) {
    if (What->Kind == MarkKind::Untrusted || What->Kind == MarkKind::Contents)
      Operations.push_back(
          json::Object{{"crate", What->Label.str()}, {"at", trace(&Call)}});
    return;
  }
  const auto *Callee = dyn_cast<Function>(
      Call.getCalledOperand()->stripPointerCastsAndAliases());
  bool IsForeign =
      isGated(Call) || Call.getAttributes().hasFnAttr(abi::attribute::Caller);
  if (!IsForeign ||
      (Callee && (!Callee->isDeclaration() || Callee->isIntrinsic())))
    return;
  ForeignCalls.push_back(json::Object{
      {"symbol", Callee ? json::Value(Callee->getName().str()) : nullptr},
      {"gated", isGated(Call)},
      {"at", trace(&Call)}});
}

json::Value Facts::take() {
  return json::Object{{"places", Known.take()},
                      {"out_of_budget", IsOutOfBudget},
                      {"objects", std::move(Objects)},
                      {"operations", std::move(Operations)},
                      {"foreign_calls", std::move(ForeignCalls)},
                      {"assembly", std::move(Assembly)},
                      {"checks", std::move(Checks)}};
}

static void forEachCall(Module &M, function_ref<void(CallBase &)> Visit) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        Visit(*Call);
}

PreservedAnalyses NoteFactsPass::run(Module &M,
                                     ModuleAnalysisManager &Analyses) {
  const auto &[Modelled, Verdict] = carried<Classification>(M, Analyses);
  Facts &Noted = carried<Facts>(M, Analyses);
  Noted.addObjects(M, Modelled, Verdict);
  forEachCall(M, [&](CallBase &Call) { Noted.addCall(Call); });
  for (const CallBase *Call : Modelled.WritingAssembly)
    Noted.addAssembly(*Call);
  return PreservedAnalyses::all();
}

PreservedAnalyses SaveReportPass::run(Module &M,
                                      ModuleAnalysisManager &Analyses) {
  Facts &Noted = carried<Facts>(M, Analyses);
  // However a check was lowered, it ends in one call of the runtime.
  forEachCall(M, [&](CallBase &Call) {
    StringRef Callee = Call.getCalledOperand()->getName();
    if (Callee.starts_with(abi::symbol::CheckPrefix) &&
        Callee != abi::symbol::CheckArena)
      Noted.addCheck(Call);
  });
  saveReportFile(".final.bc",
                 [&](raw_ostream &Out) { WriteBitcodeToFile(M, Out); });
  saveReportFile(".json", [&](raw_ostream &Out) { Out << Noted.take(); });
  return PreservedAnalyses::all();
}

} // namespace stockade
