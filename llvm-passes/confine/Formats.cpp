#include "confine/Formats.h"

#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/LibcEffects.h"
#include "support/Markers.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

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

static void splitOnFormat(CallInst &Call, unsigned Format) {
  IRBuilder<> B(&Call);
  Value *Writes = B.CreateCall(formatScanner(*Call.getModule()),
                               {Call.getArgOperand(Format)});
  Instruction *Rare = nullptr;
  Instruction *Usual = nullptr;
  SplitBlockAndInsertIfThenElse(Writes, &Call, &Rare, &Usual);
  BasicBlock *Join = Call.getParent();
  auto *Gated = cast<CallInst>(Call.clone());
  Gated->insertBefore(Rare->getIterator());
  clearGated(Call);
  setChecked(Call);
  Call.moveBefore(Usual->getIterator());
  if (Call.use_empty())
    return;
  PHINode *Result = PHINode::Create(Call.getType(), 2, "", Join->begin());
  Call.replaceAllUsesWith(Result);
  Result->addIncoming(&Call, Call.getParent());
  Result->addIncoming(Gated, Gated->getParent());
}

void ungateHarmlessFormats(Function &F) {
  for (CallInst *Call : collect<CallInst>(F)) {
    auto *Callee = dyn_cast<Function>(Call->getCalledOperand());
    const LibcFunction *Printer =
        Callee && isGated(*Call) ? lookupPrintf(*Callee) : nullptr;
    if (!Printer || Call->isMustTailCall())
      continue;
    unsigned Format = Printer->Format.value_or(UINT_MAX);
    if (Format < Call->arg_size() &&
        Call->getArgOperand(Format)->getType()->isPointerTy()) {
      gatherAllocas(F);
      splitOnFormat(*Call, Format);
    }
  }
}

} // namespace stockade
