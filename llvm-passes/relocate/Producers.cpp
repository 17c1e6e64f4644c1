#include "relocate/Producers.h"

#include "abi/Abi.h"
#include "relocate/WrapperAllocator.h"
#include "support/Runtime.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

using enum AllocationKind;

std::string useArena(Module &M, abi::Arena In) {
  std::string Number = std::to_string(static_cast<unsigned>(In));
  defineFlag(M, abi::symbol::UsesArenaPrefix + Number);
  return abi::symbol::ArenaPrefix + Number + "_";
}

static abi::Arena dataHalf(abi::Arena Pair) {
  return static_cast<abi::Arena>(static_cast<unsigned>(Pair) + 1);
}

static Function *runtimeAlloc(Module &M, const Twine &Name, bool Zeroed) {
  LLVMContext &Ctx = M.getContext();
  Type *Size = Type::getInt64Ty(Ctx);
  Function *F = runtimeFunction(
      M, Name,
      FunctionType::get(PointerType::getUnqual(Ctx), {Size, Size}, false));
  F->addFnAttrs(AttrBuilder(Ctx)
                    .addAttribute(Attribute::NoUnwind)
                    .addAttribute(Attribute::WillReturn)
                    .addMemoryAttr(MemoryEffects::inaccessibleMemOnly())
                    .addAllocSizeAttr(0, std::nullopt)
                    .addAllocKindAttr(AllocFnKind::Alloc |
                                      AllocFnKind::Aligned |
                                      (Zeroed ? AllocFnKind::Zeroed
                                              : AllocFnKind::Uninitialized))
                    .addAttribute("alloc-family", "malloc"));
  F->addParamAttr(1, Attribute::AllocAlign);
  F->addRetAttr(Attribute::NoAlias);
  return F;
}

Producers::Producers(Module &M, MemoryClass Class, RustAllocator Custom,
                     abi::Arena Used)
    : M(M), Class(Class), Wrapped(std::move(Custom)) {
  Wrapped.erase(RustDealloc);
  if (wrapsAllocator() && !copyWrapper(Used))
    Wrapped.clear();
}

bool Producers::copyWrapper(abi::Arena In) {
  auto [Entry, IsNew] = Copies.try_emplace(In);
  if (IsNew)
    Entry->second =
        cloneIfWrapper(to_vector(make_second_range(Wrapped)), Class, In);
  return !Entry->second.empty();
}

Function *Producers::inArena(AllocationKind Kind, abi::Arena In) {
  if (wrapsAllocator() && copyWrapper(In))
    return Copies.at(In).at(Wrapped.at(Kind));
  bool Zeroed = Kind == RustAllocZeroed;
  std::string Name =
      Zeroed ? abi::symbol::UnsafeAllocZeroed : abi::symbol::UnsafeAlloc;
  if (In != abi::Arena::C)
    Name = useArena(M, In) + (Zeroed ? "alloc_zeroed" : "alloc");
  else if (Class == MemoryClass::Held)
    Name = Zeroed ? abi::symbol::HeldAllocZeroed : abi::symbol::HeldAlloc;
  return runtimeAlloc(M, Name, Zeroed);
}

/// std's vectors allocate in code that does not know their elements' type.
Function *Producers::byAlignment(AllocationKind Kind, abi::Arena Pair) {
  Function *&Chooser = Choosers[{Kind, Pair}];
  if (Chooser)
    return Chooser;
  Function *Holders = inArena(Kind, Pair);
  Function *Data = inArena(Kind, dataHalf(Pair));
  Chooser =
      Function::Create(Holders->getFunctionType(), GlobalValue::InternalLinkage,
                       Twine("by_alignment.") + abi::nameOf(Pair), M);
  Chooser->addFnAttr(Attribute::AlwaysInline);
  Chooser->setDoesNotThrow();
  Chooser->setUWTableKind(UWTableKind::Default);

  SmallVector<Value *> Args(make_pointer_range(Chooser->args()));
  IRBuilder<> B(BasicBlock::Create(M.getContext(), "", Chooser));
  auto Calling = [&](Function *Callee) {
    IRBuilder<> Branch(BasicBlock::Create(M.getContext(), "", Chooser));
    CallInst *Call = Branch.CreateCall(Callee, Args);
    Call->setCallingConv(Callee->getCallingConv());
    return Branch.CreateRet(Call)->getParent();
  };
  Value *IsData = B.CreateICmpULT(Args[Kind == RustRealloc ? 2 : 1],
                                  B.getInt64(abi::PointerAlignment));
  BasicBlock *ForData = Calling(Data);
  B.CreateCondBr(IsData, ForData, Calling(Holders));
  return Chooser;
}

Function *Producers::get(AllocationKind Kind, abi::Arena Pair,
                         const Value *Alignment) {
  if (Pair == abi::Arena::C || Class == MemoryClass::Held)
    return inArena(Kind, Pair);
  const auto *Known = dyn_cast<ConstantInt>(Alignment);
  if (!Known)
    return byAlignment(Kind, Pair);
  bool IsData = Known->getValue().ult(abi::PointerAlignment);
  return inArena(Kind, IsData ? dataHalf(Pair) : Pair);
}

} // namespace stockade
