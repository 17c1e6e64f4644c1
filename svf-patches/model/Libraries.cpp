// FunctionBuilder: summaries of the allocator, libc and other foreign code.

#include "model/Builder.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/ValueTracking.h"

#include <dlfcn.h>

using namespace llvm;
using stockade::flow::Op;

namespace stockade::model {

bool createsBlock(const CallBase &Call) {
  AllocationKind Kind = allocationKind(Call);
  return createsObject(Kind) && Kind != AllocationKind::AllocateInto &&
         Kind != AllocationKind::Map;
}

void FunctionBuilder::forceUnsafe(Address Object, Instruction &Because) {
  flow::Site Where = note(Because);
  use(Op::Write, untrust(Object, Where), Where);
}

void FunctionBuilder::translateAllocation(CallBase &Call, AllocationKind Kind,
                                          bool IsTrusted) {
  using enum AllocationKind;
  Address Block;
  if (createsBlock(Call))
    Block = trace(&Call);
  else if (createsObject(Kind) || Kind == Reallocate)
    Block = define({.Kind = Op::Heap,
                    .Where = site({&Call, Site::Role::Object}),
                    .IsMapping = Kind == Map});
  if (Block && !IsTrusted)
    forceUnsafe(Block, Call);
  if (createsBlock(Call))
    return;

  Address First = argument(Call, 0, Purpose::Addressing);
  if (Kind == AllocateInto) {
    store(First, flow::WordSize, Block);
    return use(Op::Write, First, site({&Call, Site::Role::ArgumentWrite, 0}));
  }
  // A block keeps its identity, and so its class, when it is resized.
  if (Kind == Map || resizesObject(Kind))
    giveResult(Call, unite({Block, First}));
  if (!isa<ConstantPointerNull>(Call.getArgOperand(0)))
    use(Op::Write, IsTrusted ? First : untrust(First, note(Call)),
        site({&Call, Site::Role::Write}));
}

static bool isInLibc(StringRef Name) {
  static void *const Libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(Libc, Name.str().c_str()) != nullptr;
}

/// The unwinder must read Rust's frames, which a gate would hide from it. It
/// writes none of the program's memory, and only passes its argument on.
static bool walksStackForRust(const CallBase &Call, const Function &Callee) {
  const Function *Visitor =
      Call.arg_empty() ? nullptr : asFunction(Call.getArgOperand(0));
  return Callee.getName() == "_Unwind_Backtrace" && Visitor &&
         !Visitor->isDeclaration();
}

void FunctionBuilder::translateLibrary(CallBase &Call, const Function &Callee,
                                       bool IsTrusted, bool IsSysroot) {
  const LibcFunction *Effects = lookupLibc(Call);
  bool IsContained = Effects && Effects->SelfContained;
  if (Effects)
    translateWrites(Call, *Effects, IsTrusted);
  if (!IsSysroot &&
      is_contained<StringRef>({"dlsym", "dlvsym"}, Callee.getName()))
    giveResult(Call, define({.Kind = Op::Unknown}));
  // The runtime's own entry points are as trusted as std's calls of libc.
  if (IsSysroot || Callee.getName().starts_with("__stockade_") ||
      walksStackForRust(Call, Callee) ||
      (IsTrusted && (Effects || isInLibc(Callee.getName())))) {
    if (!IsContained)
      translateKeptPointers(Call, Callee.getName());
  } else if (!IsContained) {
    Whole.Built.ForeignCalls.push_back(&Call);
    handToForeignCode(Call);
  } else if (auto Sent =
                 StringSwitch<std::optional<unsigned>>(Callee.getName())
                     .Cases({"write", "pwrite", "pwrite64", "send", "sendto"},
                            1)
                     .Case("epoll_ctl", 3)
                     .Default(std::nullopt);
             Sent && *Sent < Call.arg_size()) {
    // The kernel may hand these bytes back, pointers included.
    use(Op::Escape,
        load(argument(Call, *Sent, Purpose::Addressing).anywhere(),
             flow::WordSize),
        note(Call));
  }
}

void FunctionBuilder::translateWrites(CallBase &Call,
                                      const LibcFunction &Effects,
                                      bool IsTrusted) {
  auto Argument = [&](std::optional<unsigned> Index) {
    return Index && *Index < Call.arg_size()
               ? argument(Call, *Index, Purpose::Addressing)
               : Address{};
  };
  giveResult(Call, Argument(Effects.ResultInto).anywhere());
  for (const LibcWrite &Each : Effects.Writes) {
    if (Each.Arg >= Call.arg_size())
      continue;
    Address Target = Argument(Each.Arg);
    store(Target.anywhere(), flow::WordSize,
          Argument(Effects.StoresPointerInto).anywhere());
    if (Address Source = Argument(Effects.CopiesFrom); Source && Target)
      Code.Body.push_back(
          {.Kind = Op::Move, .Target = exact(Target), .Source = exact(Source)});

    if (Each.isIndirect()) {
      Address Buffers = load(Target.anywhere(), flow::WordSize);
      Target = Each.Size == LibcWrite::Extent::Iovec
                   ? Buffers
                   : unite({Target, Buffers,
                            load(Buffers.anywhere(), flow::WordSize)});
    }
    use(Op::Write, IsTrusted ? Target : untrust(Target, note(Call)),
        site({&Call, Site::Role::ArgumentWrite, Each.Arg}));
  }
}

void FunctionBuilder::callBack(Address Callee, ArrayRef<Address> Arguments) {
  if (!Callee)
    return;
  flow::Statement S{.Kind = Op::Dispatch,
                    .Source = Callee.Base,
                    .How = flow::Dispatch::Callback};
  for (Address Each : Arguments)
    S.Arguments.push_back(exact(Each));
  Code.Body.push_back(std::move(S));
}

/// A trusted call of a function that may keep a pointer or call one.
void FunctionBuilder::translateKeptPointers(CallBase &Call, StringRef Name) {
  SmallVector<Address> Arguments;
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    Arguments.push_back(Call.getArgOperand(Index)->getType()->isPointerTy()
                            ? trace(Call.getArgOperand(Index))
                            : Address{});
  Arguments.resize(std::max<size_t>(Arguments.size(), 4));
  auto Kept = [&](PseudoGlobal In) {
    return load(pseudoGlobal(In), flow::WordSize);
  };

  if (Name == "_Unwind_RaiseException")
    return store(pseudoGlobal(Exceptions), flow::WordSize, Arguments[0]);
  if (Name.starts_with("_Unwind_") && Name != "_Unwind_Backtrace")
    return;
  if (Name == "pthread_setspecific")
    return store(pseudoGlobal(ThreadKeys), flow::WordSize, Arguments[1]);
  if (Name == "pthread_getspecific")
    return giveResult(Call, Kept(ThreadKeys));
  if (Name == "pthread_key_create")
    return callBack(Arguments[1], Kept(ThreadKeys));
  if (Name == "pthread_create")
    return callBack(Arguments[2], Arguments[3]);
  if (Name == "__cxa_thread_atexit_impl")
    return callBack(Arguments[0], Arguments[1]);
  if (Name == "sigaction")
    return callBack(load(Arguments[1], flow::WordSize), {});
  // A signal handler starts with no right to safe memory.
  if (Name == "sigaltstack")
    return forceUnsafe(load(Arguments[0], flow::WordSize), Call);

  for (Use &Passed : Call.args()) {
    if (isa<Function, llvm::Argument, LoadInst>(Passed) &&
        !Call.getParamDereferenceableBytes(Passed.getOperandNo())) {
      SmallVector<Address> Others(Arguments);
      callBack(std::exchange(Others[Passed.getOperandNo()], {}), Others);
    }
  }
  if (Call.getType()->isPointerTy())
    giveResult(Call, unite(Arguments).anywhere());
}

} // namespace stockade::model
