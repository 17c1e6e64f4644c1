// Decides how each call that leaves a C or C++ file is confined.

#include "c/Steps.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/LibcEffects.h"
#include "support/Markers.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

/// Functions that move between stack frames, which a gate would get in the way
/// of, and the parts of the C++ runtime that touch only their own state.
static bool isLanguageSupport(const Function &Callee) {
  static constexpr StringLiteral Prefixes[] = {
      "_Unwind_", "__cxa_", "__dynamic_cast", "_ZSt9terminatev",
      // operator new and operator delete.
      "_Znw", "_Zna", "_Zdl", "_Zda"};
  static constexpr StringLiteral Jumps[] = {"longjmp", "_longjmp", "siglongjmp",
                                            "__longjmp_chk"};
  StringRef Name = Callee.getName();
  return Callee.hasFnAttribute(Attribute::ReturnsTwice) ||
         is_contained(Jumps, Name) ||
         (Name.starts_with("_ZSt") && Name.contains("__throw_")) ||
         any_of(Prefixes,
                [Name](StringRef Prefix) { return Name.starts_with(Prefix); });
}

/// Whether the callee would be self-contained but for calling one function that
/// it is given, and that function is in this file.
static bool callsBackIntoFile(const CallBase &Call, const Function &Callee) {
  unsigned Arg = StringSwitch<unsigned>(Callee.getName())
                     .Case("atexit", 0)
                     .Cases({"pthread_key_create", "pthread_once"}, 1)
                     .Case("pthread_create", 2)
                     .Cases({"qsort", "qsort_r"}, 3)
                     .Case("bsearch", 4)
                     .Default(UINT_MAX);
  if (Arg >= Call.arg_size())
    return false;
  const Value *Given = Call.getArgOperand(Arg);
  const auto *Callback = dyn_cast<Function>(Given);
  return isa<ConstantPointerNull>(Given) ||
         (Callback && !Callback->isDeclarationForLinker());
}

/// `i1 (ptr format)`: whether the format has a `%n` conversion.
static Function *formatScanner(Module &M) {
  constexpr StringLiteral Name = "stockade.format_writes";
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  LLVMContext &Ctx = M.getContext();
  IRBuilder<> B(Ctx);
  Function *F = Function::createWithDefaultAttr(
      FunctionType::get(B.getInt1Ty(), {B.getPtrTy()}, false),
      GlobalValue::InternalLinkage, 0, Name, &M);
  auto NewBlock = [&](StringRef Label) {
    return BasicBlock::Create(Ctx, Label, F);
  };
  BasicBlock *Entry = NewBlock("entry");
  BasicBlock *Search = NewBlock("search");
  BasicBlock *Conversion = NewBlock("conversion");
  BasicBlock *Next = NewBlock("next");
  BasicBlock *Yes = NewBlock("yes");
  BasicBlock *No = NewBlock("no");

  B.SetInsertPoint(Entry);
  B.CreateCondBr(B.CreateIsNull(F->getArg(0)), No, Search);
  B.SetInsertPoint(Search);
  PHINode *Rest = B.CreatePHI(B.getPtrTy(), 2);
  Rest->addIncoming(F->getArg(0), Entry);
  Value *Percent =
      B.CreateCall(M.getOrInsertFunction("strchr", B.getPtrTy(), B.getPtrTy(),
                                         B.getInt32Ty()),
                   {Rest, B.getInt32('%')});
  B.CreateCondBr(B.CreateIsNull(Percent), No, Conversion);

  B.SetInsertPoint(Conversion);
  Value *Start = B.CreatePtrAdd(Percent, B.getInt64(1));
  Value *Skipped =
      B.CreateCall(M.getOrInsertFunction("strspn", B.getInt64Ty(), B.getPtrTy(),
                                         B.getPtrTy()),
                   {Start, B.CreateGlobalString(FormatModifiers)});
  Value *Letter = B.CreatePtrAdd(Start, Skipped);
  SwitchInst *Choice =
      B.CreateSwitch(B.CreateLoad(B.getInt8Ty(), Letter), Next);
  Choice->addCase(B.getInt8('n'), Yes);
  Choice->addCase(B.getInt8(0), No);
  B.SetInsertPoint(Next);
  Rest->addIncoming(B.CreatePtrAdd(Letter, B.getInt64(1)), Next);
  B.CreateBr(Search);

  B.SetInsertPoint(Yes);
  B.CreateRet(B.getTrue());
  B.SetInsertPoint(No);
  B.CreateRet(B.getFalse());
  return F;
}

/// Gates a call with an unknown format only when that format needs it. Most
/// come from a logging function, whose `va_list` points into the native stack.
static void gateIfFormatWrites(CallInst &Call, unsigned Format) {
  IRBuilder<> B(&Call);
  Value *Writes = B.CreateCall(formatScanner(*Call.getModule()),
                               {Call.getArgOperand(Format)});
  Instruction *Rare = nullptr;
  Instruction *Usual = nullptr;
  SplitBlockAndInsertIfThenElse(Writes, &Call, &Rare, &Usual);
  BasicBlock *Join = Call.getParent();
  auto *Gated = cast<CallInst>(Call.clone());
  Gated->insertBefore(Rare->getIterator());
  setGated(*Gated);
  Call.moveBefore(Usual->getIterator());
  if (Call.use_empty())
    return;
  PHINode *Result = PHINode::Create(Call.getType(), 2, "", Join->begin());
  Call.replaceAllUsesWith(Result);
  Result->addIncoming(&Call, Call.getParent());
  Result->addIncoming(Gated, Gated->getParent());
}

/// In C every object is unsafe already, so keeping a pointer does no harm.
static bool onlyKeepsPointer(const Function &Callee) {
  return Callee.getName() == "pthread_setspecific";
}

static void annotateCall(CallBase &Call) {
  auto *Target = dyn_cast<GlobalValue>(Call.getCalledOperand());
  auto *Callee =
      dyn_cast_or_null<Function>(Target ? Target->getAliaseeObject() : nullptr);
  if (!Callee) {
    if (!Call.isInlineAsm())
      setGated(Call);
    return;
  }
  if (Callee->isIntrinsic() || !Callee->isDeclarationForLinker())
    return;

  setChecked(Call);
  const LibcFunction *Effects = lookupLibc(Call);
  if ((Effects && Effects->SelfContained) || isLanguageSupport(*Callee) ||
      onlyKeepsPointer(*Callee) || callsBackIntoFile(Call, *Callee))
    return;
  const LibcFunction *Printer = lookupPrintf(*Callee);
  unsigned Format = Printer ? Printer->Format.value_or(UINT_MAX) : UINT_MAX;
  if (Format < Call.arg_size() && isa<CallInst>(Call) &&
      !Call.isMustTailCall() &&
      Call.getArgOperand(Format)->getType()->isPointerTy())
    gateIfFormatWrites(cast<CallInst>(Call), Format);
  else
    setGated(Call);
}

void annotateCalls(Function &F) {
  gatherAllocas(F);
  for (CallBase *Call : collect<CallBase>(F))
    annotateCall(*Call);
}

} // namespace stockade
