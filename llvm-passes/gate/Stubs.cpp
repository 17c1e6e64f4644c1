#include "gate/Stubs.h"

#include "abi/Abi.h"
#include "confine/Sites.h"
#include "gate/StackArguments.h"
#include "libc/Effects.h"
#include "support/Markers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

#include <atomic>

using namespace llvm;

namespace stockade {

/// The parameter and return attributes, which are part of the ABI.
static AttributeList signatureOf(LLVMContext &Ctx, AttributeList Attributes,
                                 FunctionType *Type) {
  SmallVector<AttributeSet> Parameters;
  for (unsigned I = 0; I < Type->getNumParams(); ++I)
    Parameters.push_back(Attributes.getParamAttrs(I));
  return AttributeList::get(Ctx, {}, Attributes.getRetAttrs(), Parameters);
}

/// A function that is nothing but \p Assembly, whose operands are \p Symbols.
/// The optimiser infers nothing about a naked function, but it would replace
/// one by a call of its twin. So each stub's text has a number of its own.
static Function *makeStub(Module &M, const Twine &Name, FunctionType *Type,
                          CallingConv::ID Convention, StringRef Assembly,
                          ArrayRef<Value *> Symbols) {
  Function *Stub =
      Function::Create(Type, GlobalValue::InternalLinkage, Name, M);
  Stub->setCallingConv(Convention);
  Stub->addFnAttr(Attribute::Naked);
  Stub->addFnAttr(Attribute::NoInline);
  Stub->addFnAttr(Attribute::OptimizeNone);
  Stub->setUWTableKind(UWTableKind::Default);
  Stub->setSection(abi::section::ConfinedText);

  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Stub));
  SmallVector<llvm::Type *> Types(Symbols.size(), B.getPtrTy());
  SmallVector<StringRef> Constraints(Symbols.size(), "^Ws");
  Constraints.push_back("~{memory}");
  static std::atomic<uint64_t> Made = 0;
  std::string Text = formatv("/* {0} */ {1}", Made++, Assembly);
  B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), Types, false),
                              Text, join(Constraints, ","),
                              /*hasSideEffects=*/true),
               Symbols);
  B.CreateUnreachable();
  return Stub;
}

static std::string enter(StringRef Gate, uint64_t StackBytes) {
  return formatv("movl $${0}, %r11d\njmp {1}\n", StackBytes, Gate);
}

/// Lists the stub for the runtime, with its target and the site `$0`. As part
/// of the stub, the entry goes when the call does, and keeps no undefined
/// symbol alive.
static std::string listing(StringRef Target, StringRef Name) {
  std::string Plain;
  copy_if(Name, std::back_inserter(Plain),
          [](char C) { return isAlnum(C) || StringRef("_-.").contains(C); });
  return (".Lstub${:uid}:\n"
          ".pushsection .rodata.str1.1, \"aMS\", @progbits, 1\n"
          ".Lname${:uid}: .asciz \"" +
          Plain +
          "\"\n"
          ".popsection\n"
          ".pushsection " +
          abi::section::Gated +
          ", \"awo\", @progbits, .Lstub${:uid}\n"
          ".balign 8\n"
          ".quad " +
          Target +
          ", .Lname${:uid}, .Lstub${:uid}, ${0:p}\n"
          ".popsection\n")
      .str();
}

static StringRef libraryOf(const GlobalValue &Target) {
  const auto *F = dyn_cast<Function>(&Target);
  return F && F->hasFnAttribute(LibraryAttr)
             ? F->getFnAttribute(LibraryAttr).getValueAsString()
             : Target.getName();
}

static bool takesOneRegister(const Type *Ty) {
  return Ty->isPointerTy() || Ty->isFloatTy() || Ty->isDoubleTy() ||
         (Ty->isIntegerTy() && Ty->getIntegerBitWidth() <= 64);
}

/// The lean gate carries only the argument registers and one result. A libc
/// function with known writes keeps its signature, for the verifier.
static bool fitsLeanGate(const CallBase &Call) {
  const LibcFunction *Entry = lookupLibc(Call);
  FunctionType *Signature = Call.getFunctionType();
  return (Call.getType()->isVoidTy() || takesOneRegister(Call.getType())) &&
         all_of(Signature->params(), takesOneRegister) &&
         !Signature->isVarArg() && Call.getCallingConv() == CallingConv::C &&
         !Call.isMustTailCall() && stackArgumentBytes(Call) == 0 &&
         !(Entry && Entry->find(LibcEffect::Writes));
}

/// A stub for \p Call alone, so that a violation can be traced from the return
/// address to the source at no cost. \p Target is null for an indirect call.
static Function *callStub(CallBase &Call, FunctionType *Type,
                          GlobalValue *Target, bool IsLean) {
  Module &M = *Call.getModule();
  SmallVector<Value *> Symbols{SiteTable(M).siteOf(Call, abi::Access::Write)};
  std::string Assembly;
  if (!Target) {
    Assembly = listing("0", "");
  } else {
    Symbols.push_back(Target);
    // This gate is for other libraries' handlers, which does not make libc one.
    if (!callsLibcWith(Call, LibcFunction::RunsHandlers))
      Assembly = listing("${1:p}", libraryOf(*Target));
    Assembly += "movq ${1:p}@GOTPCREL(%rip), %r10\n";
  }
  Assembly += IsLean ? formatv("jmp {0}\n", abi::symbol::LeanGate).str()
                     : enter(abi::symbol::Gate, stackArgumentBytes(Call));
  return makeStub(
      M, abi::marker::GatePrefix + (Target ? Target->getName() : "pointer"),
      Type, IsLean ? CallingConv::PreserveNone : Call.getCallingConv(),
      Assembly, Symbols);
}

/// A tail call would leave no return address that leads to the stub.
static void keepReturnAddress(CallBase &Call) {
  if (auto *Plain = dyn_cast<CallInst>(&Call);
      Plain && !Plain->isMustTailCall())
    Plain->setTailCallKind(CallInst::TCK_NoTail);
}

/// Replaces \p Call by one of a stub, with \p Leading before its arguments.
static void callWithLeading(CallBase &Call, ArrayRef<Value *> Leading,
                            AttributeSet OfLeading, GlobalValue *Target,
                            bool IsLean) {
  LLVMContext &Ctx = Call.getContext();
  FunctionType *Old = Call.getFunctionType();
  SmallVector<Type *> Types;
  for (Value *Each : Leading)
    Types.push_back(Each->getType());
  append_range(Types, Old->params());
  SmallVector<Value *> Arguments(Leading);
  append_range(Arguments, Call.args());
  Call.removeFnAttr(Attribute::AllocSize);
  AttributeList Attributes = Call.getAttributes();
  SmallVector<AttributeSet> Parameters(Leading.size(), OfLeading);
  for (unsigned I = 0; I < Call.arg_size(); ++I)
    Parameters.push_back(Attributes.getParamAttrs(I));
  // Only the first two parameters may have it, and it is passed as any pointer.
  if (IsLean)
    for (AttributeSet &Each : Parameters)
      Each = Each.removeAttribute(Ctx, Attribute::StructRet);

  auto *Signature =
      FunctionType::get(Old->getReturnType(), Types, Old->isVarArg());
  Function *Code = callStub(
      Call, IsLean ? Signature : FunctionType::get(Type::getVoidTy(Ctx), false),
      Target, IsLean);
  FunctionCallee Stub(Signature, Code);
  SmallVector<OperandBundleDef> Bundles;
  Call.getOperandBundlesAsDefs(Bundles);
  IRBuilder<> B(&Call);
  CallBase *New = nullptr;
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    New = B.CreateInvoke(Stub, Invoke->getNormalDest(), Invoke->getUnwindDest(),
                         Arguments, Bundles);
  else
    New = B.CreateCall(Stub, Arguments, Bundles);
  New->setCallingConv(Code->getCallingConv());
  New->copyMetadata(Call, {LLVMContext::MD_prof});
  New->setAttributes(AttributeList::get(Ctx, Attributes.getFnAttrs(),
                                        Attributes.getRetAttrs(), Parameters));
  keepReturnAddress(*New);
  New->takeName(&Call);
  Call.replaceAllUsesWith(New);
  Call.eraseFromParent();
}

/// Adds the callee as a `nest` argument, which is passed in r10.
static void gateIndirectCall(CallBase &Call) {
  callWithLeading(
      Call, Call.getCalledOperand(),
      AttributeSet().addAttribute(Call.getContext(), Attribute::Nest), nullptr,
      /*IsLean=*/false);
}

/// Under `preserve_none` the caller keeps what it needs in its own frame, which
/// is safe memory, and counts only on rbp. That convention fills r12 to r15
/// first, and then the registers of C in their order.
static void gateLeanCall(CallBase &Call, GlobalValue &Target) {
  SmallVector<Value *> Unused(
      4, PoisonValue::get(Type::getInt64Ty(Call.getContext())));
  callWithLeading(Call, Unused, {}, &Target, /*IsLean=*/true);
}

/// The second return would find the gate's frame gone. Rust's declarations of
/// these functions do not carry the attribute.
static bool returnsTwice(const CallBase &Call) {
  return Call.hasFnAttr(Attribute::ReturnsTwice) ||
         callsLibcWith(Call, LibcFunction::ReturnsTwice);
}

void gateCall(CallBase &Call, Caller From) {
  if (Call.isInlineAsm())
    return;
  auto *Target = dyn_cast<GlobalValue>(Call.getCalledOperand());
  if (!Target) {
    gateIndirectCall(Call);
    return;
  }
  StringRef Name = Target->getName();
  // The table names the one entry point that passes its calls to the kernel.
  bool IsRuntime = Name.starts_with(abi::symbol::Prefix) && !lookupLibc(Name);
  if (!Target->isDeclarationForLinker() || IsRuntime ||
      Name.starts_with("llvm.") || returnsTwice(Call))
    return;
  // The call is about to lose what it knew from the declaration.
  if (Call.doesNotThrow())
    Call.setDoesNotThrow();
  if (From == Caller::Rust && fitsLeanGate(Call))
    return gateLeanCall(Call, *Target);
  keepReturnAddress(Call);
  Call.setCalledOperand(
      callStub(Call, Call.getFunctionType(), Target, /*IsLean=*/false));
}

static bool isPersonality(const Function &F) {
  return any_of(F.users(), [&](const User *U) {
    const auto *Unwinding = dyn_cast<Function>(U);
    return Unwinding && Unwinding->hasPersonalityFn() &&
           Unwinding->getPersonalityFn() == &F;
  });
}

void gateCallback(Function &F) {
  // Code generation knows a personality routine by its name, and unwinding
  // reaches Rust's frames only after a gate has been passed.
  if (F.isDeclarationForLinker() || F.hasFnAttribute(Attribute::Naked) ||
      isPersonality(F))
    return;
  Function *Stub =
      makeStub(*F.getParent(), "stockade.callback." + F.getName(),
               F.getFunctionType(), F.getCallingConv(),
               "leaq ${0:p}(%rip), %r10\n" +
                   enter(abi::symbol::Callback, stackArgumentBytes(F)),
               {&F});
  AttributeList Signature =
      signatureOf(F.getContext(), F.getAttributes(), F.getFunctionType());
  Stub->setAttributes(Signature.addFnAttributes(
      F.getContext(),
      AttrBuilder(F.getContext(), Stub->getAttributes().getFnAttrs())));
  Stub->addFnAttr(abi::attribute::CAbi);
  F.replaceUsesWithIf(Stub, [&](const Use &U) {
    const auto *Call = dyn_cast<CallBase>(U.getUser());
    return !Call || (!Call->isCallee(&U) && Call->getFunction() != Stub);
  });
  if (F.hasLocalLinkage())
    return;
  Stub->takeName(&F);
  Stub->setLinkage(F.getLinkage());
  Stub->setVisibility(F.getVisibility());
  Stub->setDSOLocal(F.isDSOLocal());
  Stub->setComdat(F.getComdat());
  F.setName(Stub->getName() + ".body");
  F.setLinkage(GlobalValue::InternalLinkage);
}

} // namespace stockade
