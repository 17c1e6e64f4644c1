// Reroutes allocation. Rust's allocator comes first, because it ends in the
// libc calls that are rerouted second.

#include "abi/Abi.h"
#include "libc/Allocation.h"
#include "relocate/Passes.h"
#include "relocate/PrivateHeaps.h"
#include "relocate/Producers.h"
#include "relocate/WrapperAllocator.h"
#include "support/Annotations.h"
#include "support/Diagnostics.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Options.h"
#include "support/Runtime.h"

#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace stockade {

using enum AllocationKind;

/// What `malloc` and `realloc` guarantee for blocks of at least this size.
static constexpr uint64_t MallocAlignment = 16;

static RustAllocator findRustAllocator(Module &M) {
  RustAllocator Found;
  for (Function &F : M)
    if (AllocationKind Kind = allocationKind(F); isRustAllocator(Kind))
      if (!Found.contains(Kind) || F.hasFnAttribute(AllocatorAttr))
        Found[Kind] = &F;
  return Found;
}

/// Without a `#[global_allocator]`, rustc generates functions that only call
/// std's `__rdl_alloc` and its siblings.
static bool isDefault(Function *Entry) {
  return Entry->isDeclaration() ||
         any_of(collect<CallBase>(*Entry), [](CallBase *Call) {
           return Call->getCalledOperand()->getName().contains("__rdl_");
         });
}

/// Makes \p Entry return at once for a block that \p Pointer may write, and
/// leaves \p B on that path.
static void divertBlocks(IRBuilderBase &B, Function &Entry, Trust Pointer) {
  forgetInferences(Entry);
  B.SetInsertPoint(gatherAllocas(Entry));
  B.SetCurrentDebugLocation(artificialLocation(Entry));
  Value *IsDiverted =
      Region(*Entry.getParent(), Pointer).contains(B, Entry.getArg(0));
  Instruction *End =
      SplitBlockAndInsertIfThen(IsDiverted, B.GetInsertPoint(), true);
  B.SetInsertPoint(End->getParent());
  End->eraseFromParent();
}

static void reallocateInRuntime(IRBuilderBase &B, Function &Realloc,
                                Function *Allocate) {
  Value *Block = Realloc.getArg(0);
  Value *Size = Realloc.getArg(1);
  Value *Alignment = Realloc.getArg(2);
  Value *NewSize = Realloc.getArg(3);
  auto NewBlock = [&](StringRef Name) {
    return BasicBlock::Create(B.getContext(), Name, &Realloc);
  };
  BasicBlock *Plain = NewBlock("plain");
  BasicBlock *Aligned = NewBlock("aligned");
  BasicBlock *Move = NewBlock("move");
  BasicBlock *Done = NewBlock("done");
  Value *Guaranteed = B.CreateBinaryIntrinsic(Intrinsic::umin, NewSize,
                                              B.getInt64(MallocAlignment));
  B.CreateCondBr(B.CreateICmpULE(Alignment, Guaranteed), Plain, Aligned);

  B.SetInsertPoint(Plain);
  B.CreateRet(
      callRuntime(B, abi::symbol::Realloc, B.getPtrTy(), {Block, NewSize}));

  B.SetInsertPoint(Aligned);
  Value *Moved = B.CreateCall(Allocate, {NewSize, Alignment});
  B.CreateCondBr(B.CreateIsNull(Moved), Done, Move);

  B.SetInsertPoint(Move);
  B.CreateMemCpy(Moved, Align(1), Block, Align(1),
                 B.CreateBinaryIntrinsic(Intrinsic::umin, Size, NewSize));
  callRuntime(B, abi::symbol::Free, B.getVoidTy(), {Block});
  B.CreateBr(Done);

  B.SetInsertPoint(Done);
  B.CreateRet(Moved);
}

static void redirect(CallBase &Call, Function *Callee) {
  Call.setCalledOperand(Callee);
  Call.setCallingConv(Callee->getCallingConv());
  Call.removeFnAttr("alloc-variant-zeroed");
}

static SmallVector<CallBase *> rustAllocationsIn(Module &M, MemoryClass Class) {
  SmallVector<CallBase *> Found;
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (AllocationKind Kind = allocationKind(*Call);
          (Kind == RustAlloc || Kind == RustAllocZeroed) &&
          classOf(*Call) == Class)
        Found.push_back(Call);
  return Found;
}

static bool usesHeldHeap(const CallBase *Call) {
  return classOf(*Call) == MemoryClass::Held && arenaOf(*Call) == abi::Arena::C;
}

namespace {
/// How the blocks of one class get past the global allocator.
struct Diversion {
  /// The least trusted pointer that may write the class.
  Trust Writer;
  bool HasCalls;
  bool WrapsAllocator;
  /// The wrapper's copy of `realloc`, or else the runtime's `alloc`.
  Function *ForRealloc;
};
} // namespace

/// Redirects the \p Calls that allocate in \p Class.
static Diversion divert(Module &M, MemoryClass Class,
                        ArrayRef<CallBase *> Calls, const RustAllocator &Custom,
                        Function *Realloc) {
  // A block that cannot grow in its own heap moves to the first one in use.
  abi::Arena First = Calls.empty() ? abi::Arena::C : arenaOf(*Calls.front());
  for (CallBase *Call : Calls)
    First = std::min(First, arenaOf(*Call));
  Producers From(M, Class, Custom, First);
  // No block of such an allocator can go to a host's `free`, and its own `free`
  // could not tell a block of the host's from one of its own.
  bool AvoidsHost = Options::get().IsLibrary && Class == MemoryClass::Unsafe &&
                    !Custom.empty() && !From.wrapsAllocator();
  if (AvoidsHost)
    defineFlag(M, abi::symbol::LendsOwnBlocks);
  auto Usable = [&](abi::Arena In) {
    return AvoidsHost && In == abi::Arena::C ? abi::Arena::Crates1 : In;
  };
  First = Usable(First);
  for (CallBase *Call : Calls)
    redirect(*Call, From.get(allocationKind(*Call), Usable(arenaOf(*Call)),
                             Call->getArgOperand(1)));
  Diversion To{Class == MemoryClass::Held ? Trust::Entitled : Trust::Untrusted,
               !Calls.empty(), From.wrapsAllocator(), nullptr};
  if (Realloc && To.WrapsAllocator)
    To.ForRealloc = From.get(RustRealloc, First, Realloc->getArg(2));
  else if (Realloc)
    To.ForRealloc = From.get(
        RustAlloc, First,
        ConstantInt::get(Realloc->getArg(2)->getType(), MallocAlignment));
  return To;
}

/// Even libc's own realloc falls back on a fresh, safe block for large
/// alignments, so every allocator needs this in front.
static void divertReallocation(Function &Realloc, const Diversion &To) {
  IRBuilder<> B(Realloc.getContext());
  divertBlocks(B, Realloc, To.Writer);
  if (!To.WrapsAllocator)
    return reallocateInRuntime(B, Realloc, To.ForRealloc);
  SmallVector<Value *> Args(make_pointer_range(Realloc.args()));
  CallInst *Call = B.CreateCall(To.ForRealloc, Args);
  Call->setCallingConv(To.ForRealloc->getCallingConv());
  B.CreateRet(Call);
}

static void relocateRustHeap(Module &M) {
  RustAllocator Entries = findRustAllocator(M);
  bool Custom = !all_of(make_second_range(Entries), isDefault);
  const RustAllocator Wrapped = Custom ? Entries : RustAllocator();
  Function *Realloc = Entries[RustRealloc];
  if (Realloc && Realloc->isDeclaration())
    Realloc = nullptr;

  // Each test goes in front of the earlier ones, so the widest comes first.
  SmallVector<Diversion, 2> Diversions;
  for (MemoryClass Class : {MemoryClass::Held, MemoryClass::Unsafe}) {
    SmallVector<CallBase *> Calls = rustAllocationsIn(M, Class);
    if (Class == MemoryClass::Held && Calls.empty())
      continue;
    if (any_of(Calls, usesHeldHeap))
      defineFlag(M, abi::symbol::UsesHeldHeap);
    Diversions.push_back(divert(M, Class, Calls, Wrapped, Realloc));
  }
  const Diversion &Widest = Diversions.front();
  bool IsBypassed = Custom && !Widest.WrapsAllocator;
  if (IsBypassed && Widest.HasCalls && allocatorCallsLibc(M))
    warn(M.getContext(),
         "the global allocator is shown only the allocations of safe objects. "
         "To be shown all, it must return each block straight from `System`");

  if (IsBypassed && usesDomains(M))
    obeyHeapMode(Entries);
  if (Realloc)
    for (const Diversion &To : Diversions)
      divertReallocation(*Realloc, To);
  // A wrapper ends in `free`, which takes any class.
  if (Function *Dealloc = Entries[RustDealloc];
      Dealloc && !Dealloc->isDeclaration() && IsBypassed) {
    IRBuilder<> B(M.getContext());
    divertBlocks(B, *Dealloc, Widest.Writer);
    callRuntime(B, abi::symbol::Free, B.getVoidTy(), {Dealloc->getArg(0)});
    B.CreateRetVoid();
  }

  for (Function &F : M)
    if (F.hasFnAttribute(AllocatorAttr) && !F.hasOptNone())
      F.removeFnAttr(Attribute::NoInline);
}

/// The runtime's stand-in for \p Libc. It inherits the attributes through which
/// LLVM understands allocation.
static Function *replacement(Function &Libc, StringRef Prefix) {
  StringRef Name = Libc.getName();
  Name.consume_back("64");
  Function *F =
      runtimeFunction(*Libc.getParent(), Prefix + Name, Libc.getFunctionType());
  F->setAttributes(Libc.getAttributes());
  F->removeFnAttr(Attribute::NonLazyBind);
  F->removeFnAttr("alloc-variant-zeroed");
  return F;
}

/// The plain libc names give unsafe memory and refuse to touch safe memory, so
/// only trusted calls change.
static void relocateLibcCall(CallBase &Call, AllocationKind Kind) {
  auto &Libc = *cast<Function>(Call.getCalledOperand());
  if (isGated(Call) || Libc.getName().starts_with(abi::symbol::Prefix))
    return;
  // The check on posix_memalign is about its out-pointer, not about the block.
  bool Untrusted = trustOf(Call) == Trust::Untrusted && Kind != Allocate &&
                   Kind != AllocateInto;
  bool Unsafe = classOf(Call) == MemoryClass::Unsafe;
  if (arenaOf(Call) != abi::Arena::C && createsObject(Kind))
    return Call.setCalledOperand(
        replacement(Libc, useArena(*Call.getModule(), arenaOf(Call))));
  // In a library the plain names are the host's, which knows only its own heap.
  bool IsForHost = Options::get().IsLibrary && releasesBlock(Kind);
  if ((Untrusted && !IsForHost) || (Unsafe && createsObject(Kind)))
    return;

  if (classOf(Call) == MemoryClass::Held) {
    defineFlag(*Call.getModule(), abi::symbol::UsesHeldHeap);
    return Call.setCalledOperand(replacement(Libc, abi::symbol::HeldPrefix));
  }
  Value *Callee =
      replacement(Libc, createsObject(Kind) ? abi::symbol::SafePrefix
                                            : abi::symbol::Prefix);
  if (Unsafe && Kind == Reallocate) {
    // With no block whose class to keep, realloc allocates.
    IRBuilder<> B(&Call);
    Callee =
        B.CreateSelect(B.CreateIsNull(Call.getArgOperand(0)), &Libc, Callee);
  }
  Call.setCalledOperand(Callee);
}

PreservedAnalyses RelocateHeapPass::run(Module &M, ModuleAnalysisManager &) {
  relocateRustHeap(M);
  for (Function &F : M)
    for (CallBase *Call : collect<CallBase>(F))
      if (AllocationKind Kind = allocationKind(*Call);
          Kind != None && !isRustAllocator(Kind))
        relocateLibcCall(*Call, Kind);
  return PreservedAnalyses::none();
}

} // namespace stockade
