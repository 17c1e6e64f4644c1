#include "classify/Apply.h"

#include "model/Arenas.h"
#include "model/Builder.h"
#include "support/Annotations.h"
#include "support/Tags.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using stockade::model::Site;

namespace stockade {
namespace {

/// The body of a variant, and the instruction that each of its sites has there.
struct Body {
  Function *Code = nullptr;
  std::vector<Instruction *> Sites;
};

class Applier {
public:
  Applier(const model::Model &Modelled, const flow::Verdict &Verdict)
      : Modelled(Modelled), Verdict(Verdict) {}

  void run() {
    // Every clone is taken before any original changes.
    for (const flow::Variant &Each : Verdict.Variants)
      Bodies.push_back(makeBody(Each));
    for (auto [Each, Made] : zip_equal(Verdict.Variants, Bodies)) {
      const std::vector<Site> &Sites = Modelled.Sites[Each.Function];
      for (flow::Allocation Object : Each.Allocations)
        place(*Made.Sites[Object.Where], Sites[Object.Where], Object);
      for (flow::Access Write : Each.Accesses)
        restrict(*Made.Sites[Write.Where], Sites[Write.Where], Write);
      for (const flow::IndirectCall &Call : Each.IndirectCalls)
        if (Sites[Call.Where].Does == Site::Role::Call)
          guard(*cast<CallBase>(Made.Sites[Call.Where]), Sites[Call.Where],
                Call);
      for (flow::Site Where : Each.Vouched)
        setVouchedFor(*Made.Sites[Where]);
      for (flow::Redirect Call : Each.Redirects)
        redirect(*Made.Sites[Call.Where], Sites[Call.Where], Call.Callee);
    }
  }

private:
  Body makeBody(const flow::Variant &Of) const {
    Body Made{Modelled.Functions[Of.Function], {}};
    ValueToValueMapTy Map;
    if (!Of.IsOriginal) {
      Made.Code = CloneFunction(Made.Code, Map);
      Made.Code->setLinkage(GlobalValue::InternalLinkage);
      Made.Code->setComdat(nullptr);
    }
    for (const Site &Each : Modelled.Sites[Of.Function])
      Made.Sites.push_back(Of.IsOriginal ? Each.At
                                         : cast<Instruction>(Map[Each.At]));
    return Made;
  }

  static void place(Instruction &I, const Site &As, flow::Allocation Object) {
    if (As.Does != Site::Role::Object)
      return;
    setClass(I, Object.In);
    if (Object.In == MemoryClass::Unsafe && isa<CallBase>(I))
      setArena(I, model::arenaOfObject(I, Object.Arena));
    else if (Object.Arena != flow::NoArena)
      setArena(I, static_cast<abi::Arena>(Object.Arena));
  }

  static void restrict(Instruction &I, const Site &As, flow::Access Write) {
    Trust Pointer = Trust::Untrusted;
    if (Write.Allowed.has(MemoryClass::Held))
      Pointer = Write.EntersProtected ? Trust::Entitled : Trust::Suspect;
    if (As.Does == Site::Role::Write)
      setChecked(I, {}, Pointer);
    if (As.Does == Site::Role::ArgumentWrite)
      setChecked(I, As.Operand, Pointer);
    if (Write.IsInRegion)
      setAimedAtRegion(I);
  }

  void guard(CallBase &Call, const Site &As,
             const flow::IndirectCall &Found) const {
    if (Found.MayBeForeign)
      setGated(Call);
    if (!Found.IsSuspect)
      return;
    SmallSetVector<uint32_t, 4> Tags;
    if (As.MayHaveCAbi)
      Tags.insert(abi::CTag);
    Tags.insert(signatureTag(*Call.getFunctionType()));
    // A program may cast a function pointer, but rustc makes the vtables. All
    // of a pool have the call's own signature.
    if (!model::vtableOffset(Call))
      for (uint32_t Target : Found.Targets)
        Tags.insert(
            signatureTag(*Modelled.Functions[Target]->getFunctionType()));
    setAcceptedTags(Call, Tags.getArrayRef());
  }

  void redirect(Instruction &I, const Site &As, uint32_t Variant) {
    Function *Clone = Bodies[Variant].Code;
    if (As.Does == Site::Role::Handover) {
      Use &Handed = I.getOperandUse(As.Operand);
      Handed.set(As.TableOffset ? withEntry(*cast<GlobalVariable>(Handed),
                                            *As.TableOffset, *Clone)
                                : cast<Value>(Clone));
      return;
    }
    auto &Call = cast<CallBase>(I);
    if (isa<Function>(Call.getCalledOperand()->stripPointerCastsAndAliases()))
      return Call.setCalledOperand(Clone);
    // The vtable serves every context, so compare its entry with the original.
    Function *Original = Modelled.Functions[Verdict.Variants[Variant].Function];
    CallBase &Guarded = versionCallSite(Call, Original, nullptr);
    Guarded.setCalledOperand(Clone);
  }

  GlobalVariable *withEntry(GlobalVariable &Table, uint64_t Offset,
                            Function &Entry) {
    GlobalVariable *&Copy = Tables[{&Table, Offset, &Entry}];
    if (!Copy) {
      auto *Entries = cast<ConstantStruct>(Table.getInitializer());
      SmallVector<Constant *> Changed;
      for (Value *Each : Entries->operand_values())
        Changed.push_back(cast<Constant>(Each));
      if (std::optional<unsigned> Index = model::tableEntry(Table, Offset))
        Changed[*Index] = &Entry;
      Copy = new GlobalVariable(
          *Table.getParent(), Table.getValueType(), true,
          GlobalValue::PrivateLinkage,
          ConstantStruct::get(Entries->getType(), Changed), Table.getName());
      Copy->setAlignment(Table.getAlign());
    }
    return Copy;
  }

  const model::Model &Modelled;
  const flow::Verdict &Verdict;
  std::vector<Body> Bodies;
  DenseMap<std::tuple<GlobalVariable *, uint64_t, Function *>, GlobalVariable *>
      Tables;
};

} // namespace

void applyVerdict(const model::Model &Modelled, const flow::Verdict &Verdict) {
  for (CallBase *Call : Modelled.ForeignCalls)
    setGated(*Call);
  for (auto [Variable, Placed] : zip_equal(Modelled.Globals, Verdict.Globals))
    if (Variable && !Variable->isConstant() && Placed.In != MemoryClass::Safe)
      setClass(*Variable, Placed.In);
  Applier(Modelled, Verdict).run();

  for (uint32_t Number : Verdict.Callbacks)
    setCallback(*Modelled.Functions[Number]);
  for (Function *F : Modelled.Callbacks)
    setCallback(*F);
}

} // namespace stockade
