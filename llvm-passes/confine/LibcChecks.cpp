#include "confine/LibcChecks.h"

#include "abi/Abi.h"
#include "confine/Blocks.h"
#include "confine/LibcExtents.h"
#include "libc/Effects.h"
#include "support/Markers.h"
#include "support/Runtime.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

using Shape = LibcEffect::Shape;

static constexpr unsigned MostArguments = LibcChoice::MostArguments;

static void checkWrite(IRBuilderBase &B, const LibcEffect &Written,
                       ArrayRef<Value *> Args, Value *Site) {
  Value *Target = asPointer(B, Args[Written.Arg]);
  if (isa<ConstantPointerNull>(Target))
    return;
  if (Written.Through == Shape::Pointee)
    Target = loadOrZero(B, B.getPtrTy(), Target);
  if (!isa<AllocaInst, GlobalVariable>(Target->stripInBoundsConstantOffsets()))
    B.SetInsertPoint(SplitBlockAndInsertIfThen(B.CreateIsNotNull(Target),
                                               B.GetInsertPoint(), false));
  switch (Written.Through) {
  case Shape::Itself:
  case Shape::Pointee: {
    Value *Length = emitExtent(B, Written.Extent, Args);
    CheckCall::create(B, Target, Length, Site);
    return testBlock(B, Target, Length, Site);
  }
  case Shape::Iovec:
    callRuntime(B, abi::symbol::CheckIovec, B.getVoidTy(),
                {Target, emitExtent(B, Written.Extent, Args), Site});
    return;
  case Shape::Msghdr:
    callRuntime(B, abi::symbol::CheckMsghdr, B.getVoidTy(), {Target, Site});
    return;
  case Shape::Mmsghdr:
    break;
  }
  // One message may overwrite the next one's header after its check.
  reportFatalInternalError(
      "stockade: a write through `mmsghdr` has no stand-in");
}

void checkLibcEffect(Instruction &At, const LibcEffect &Effect,
                     ArrayRef<Value *> Args, Value *Site) {
  IRBuilder<> B(&At);
  auto CheckRecord = [&](StringRef Checker) {
    callRuntime(B, Checker, B.getVoidTy(),
                {asPointer(B, Args[Effect.Arg]), Site});
  };
  if (Effect.Does == LibcEffect::Writes)
    checkWrite(B, Effect, Args, Site);
  else if (Effect.Does == LibcEffect::Stream)
    CheckRecord(abi::symbol::CheckStream);
  else if (Effect.Does == LibcEffect::Directory)
    CheckRecord(abi::symbol::CheckDirectory);
}

static Function *choiceChecker(Module &M, const LibcChoice &Choice);

/// The block of a checker that deals with \p Case.
static BasicBlock *emitCase(Function &Checker, const LibcFunction &Case) {
  SmallVector<Value *> Params(make_pointer_range(Checker.args()));
  Value *Site = Params[MostArguments];
  Value *Passed = Params[MostArguments + 1];
  BasicBlock *Block = BasicBlock::Create(Checker.getContext(), "", &Checker);
  IRBuilder<> B(Block);

  // The kernel finds anything in the register of an argument that is missing.
  unsigned Needed = 0;
  for (unsigned Arg : argumentsUsed(Case))
    Needed = std::max(Needed, Arg + 1);
  Value *IsEnough = Case.has(LibcFunction::Gated)
                        ? B.getFalse()
                        : B.CreateICmpUGE(Passed, B.getInt32(Needed));
  if (Case.Choice)
    IsEnough = B.CreateAnd(
        IsEnough,
        B.CreateCall(choiceChecker(*Checker.getParent(), *Case.Choice),
                     Params));
  Instruction *Return = B.CreateRet(IsEnough);
  for (const LibcEffect &Effect : Case.Effects)
    checkLibcEffect(*Return, Effect, Params, Site);
  return Block;
}

/// `i1 (i64 arguments..., ptr site, i32 how many were passed)`.
static Function *choiceChecker(Module &M, const LibcChoice &Choice) {
  std::string Name = ("stockade.check_choice." + Choice.Name).str();
  if (Function *Existing = M.getFunction(Name))
    return Existing;
  IRBuilder<> B(M.getContext());
  SmallVector<Type *> Params(MostArguments, B.getInt64Ty());
  Params.append({B.getPtrTy(), B.getInt32Ty()});
  Function *Checker = Function::createWithDefaultAttr(
      FunctionType::get(B.getInt1Ty(), Params, false),
      GlobalValue::InternalLinkage, 0, Name, &M);
  Checker->setDoesNotThrow();
  Checker->setUWTableKind(UWTableKind::Default);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Checker));

  DenseMap<const LibcFunction *, BasicBlock *> Blocks;
  auto BlockOf = [&](const LibcFunction *Case) {
    BasicBlock *&Block = Blocks[Case];
    return Block ? Block : Block = emitCase(*Checker, *Case);
  };
  Value *Selector = B.CreateAnd(Checker->getArg(Choice.Arg), Choice.Mask);
  SwitchInst *Switch = B.CreateSwitch(Selector, BlockOf(Choice.Otherwise));
  for (auto [Number, Then] : Choice.Cases)
    Switch->addCase(B.getInt64(Number), BlockOf(Then));
  return Checker;
}

Value *checkLibcChoice(IRBuilderBase &B, const LibcChoice &Choice,
                       ArrayRef<Value *> Args, Value *Site) {
  Args = Args.take_front(MostArguments).take_while([](Value *Arg) {
    return Arg->getType()->isIntOrPtrTy();
  });
  SmallVector<Value *> Words;
  for (Value *Arg : Args)
    Words.push_back(B.CreateFreeze(asNumber(B, Arg)));
  Words.resize(MostArguments, B.getInt64(0));
  Words.append({Site, B.getInt32(Args.size())});
  return B.CreateCall(choiceChecker(*B.GetInsertBlock()->getModule(), Choice),
                      Words);
}

} // namespace stockade
