// How confined objects find each other when they are linked.
//
// A file that defines `f` also defines `__stockade_confined.f` at the same
// address. A file that calls `f` calls that name instead, and carries a weak
// definition of it that goes through the gate. The linker prefers the strong
// definition if there is one, so the call is direct exactly when `f` is
// confined.

#include "abi/Abi.h"
#include "c/Forwarding.h"
#include "c/Passes.h"
#include "confine/Bypass.h"
#include "libc/Effects.h"
#include "support/Annotations.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static std::string confinedName(const GlobalValue &Symbol) {
  return (Twine(abi::symbol::Prefix) + "confined." +
          GlobalValue::dropLLVMManglingEscape(Symbol.getName()))
      .str();
}

/// The attributes that concern arguments and results, without those that
/// describe a function's body.
static AttributeList signatureAttributes(const Function &F) {
  return F.getAttributes().removeFnAttributes(F.getContext());
}

static Function *gatedFallback(Function &Callee, const Function &Caller) {
  Module &M = *Callee.getParent();
  std::string Name = confinedName(Callee);
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  Function *F = Function::Create(Callee.getFunctionType(),
                                 GlobalValue::WeakAnyLinkage, Name, M);
  F->setVisibility(GlobalValue::HiddenVisibility);
  F->setComdat(M.getOrInsertComdat(Name));
  F->setAttributes(signatureAttributes(Callee));
  F->setUWTableKind(UWTableKind::Default);
  if (Caller.hasFnAttribute("frame-pointer"))
    F->addFnAttr(Caller.getFnAttribute("frame-pointer"));

  setGated(emitForwarding(*F, &Callee));
  return F;
}

/// Whether one forwarding function can serve every caller. How a vector is
/// passed depends on the caller's target features.
static bool canForward(const Function &Callee) {
  FunctionType *Signature = Callee.getFunctionType();
  return !Signature->isVarArg() && Callee.getCallingConv() == CallingConv::C &&
         !Callee.hasExternalWeakLinkage() && !Callee.getName().contains('@') &&
         none_of(Signature->subtypes(), [](Type *Ty) {
           return Ty->isVectorTy() && Ty->getPrimitiveSizeInBits() > 128;
         });
}

static void exportAsConfined(GlobalValue &Symbol) {
  auto *Body = dyn_cast_or_null<Function>(Symbol.getAliaseeObject());
  // A weak definition may lose to one that is not confined.
  if (!Body || Body->isDeclaration() || !Symbol.hasExternalLinkage() ||
      Symbol.getName().contains('@'))
    return;
  GlobalAlias::create(GlobalValue::ExternalLinkage, confinedName(Symbol), Body)
      ->setVisibility(GlobalValue::HiddenVisibility);
}

PreservedAnalyses LinkConfinedCallsPass::run(Module &M,
                                             ModuleAnalysisManager &) {
  SmallVector<Function *> Functions(make_pointer_range(M));
  SmallVector<GlobalAlias *> Aliases(make_pointer_range(M.aliases()));
  for (GlobalValue *Symbol : concat<GlobalValue *>(Functions, Aliases))
    exportAsConfined(*Symbol);

  for (Function *Caller : Functions)
    for (CallBase *Call : collect<CallBase>(*Caller)) {
      if (!isGated(*Call))
        continue;
      Function *Callee = Call->getCalledFunction();
      if (Call->isIndirectCall()) {
        // The gate makes the same test, but would end the tail calls on which
        // threaded interpreters depend.
        IRBuilder<> B(Call);
        bypassGateIf(*Call, isConfined(B, Call->getCalledOperand()));
      } else if (Callee && canForward(*Callee) && !lookupLibc(*Call)) {
        Call->setCalledOperand(gatedFallback(*Callee, *Caller));
        clearGated(*Call);
      }
    }
  return PreservedAnalyses::none();
}

/// Everything in one named section would stay or go together under
/// `--gc-sections`. A group of its own keeps \p Object separate.
static void makeCollectable(GlobalObject &Object) {
  if (Object.hasComdat() || Object.hasPrivateLinkage() || !Object.hasName())
    return;
  Comdat *Group = Object.getParent()->getOrInsertComdat(Object.getName());
  Group->setSelectionKind(Comdat::NoDeduplicate);
  Object.setComdat(Group);
}

PreservedAnalyses PlaceInSectionsPass::run(Module &M, ModuleAnalysisManager &) {
  for (Function &F : M) {
    // `.text.startup` is clang's own choice, for C++ constructors.
    bool MayMove = !F.hasSection() || F.getSection() == ".text.startup" ||
                   F.getSection() == abi::section::ConfinedText;
    if (!F.isDeclarationForLinker() && MayMove) {
      F.setSection(abi::section::ConfinedText);
      makeCollectable(F);
    }
  }
  for (GlobalVariable &Variable : M.globals())
    if (Variable.hasAttribute("data-section"))
      makeCollectable(Variable);
  return PreservedAnalyses::none();
}

} // namespace stockade
