// FunctionBuilder: summaries of the allocator, libc and other foreign code.

#include "model/Builder.h"
#include "support/Markers.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

#include <dlfcn.h>
#include <sys/mman.h>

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

/// For pointers that may come back by a way that the model does not see.
void FunctionBuilder::letOut(Address Leaving, Instruction &Because) {
  if (!Leaving)
    return;
  use(Op::Escape, Leaving, note(Because));
  forceUnsafe(Leaving, Because);
}

/// The pointers that bytes from the kernel may hold.
Address FunctionBuilder::received() {
  return unite({define({.Kind = Op::Unknown}),
                load(pseudoGlobal(SentBySysroot).anywhere(), flow::WordSize)});
}

/// Whether another mapping, or `read` and `write`, may reach the same bytes.
/// std maps only the files that it takes symbols from.
static bool mayMapFile(const CallBase &Map) {
  constexpr unsigned FlagsArg = 3;
  if (!Map.getAttributes().hasFnAttr(abi::attribute::Caller) ||
      Map.arg_size() <= FlagsArg)
    return false;
  KnownBits Flags =
      computeKnownBits(Map.getArgOperand(FlagsArg), Map.getDataLayout());
  return !(Flags.One.getLimitedValue() & MAP_ANONYMOUS);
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
  if (Kind == Map && mayMapFile(Call)) {
    Address Bytes = unite({Block, First}).anywhere();
    letOut(load(Bytes, flow::WordSize), Call);
    store(Bytes, flow::WordSize, received());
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

/// Whether a pointer could go in or come out. The calls that LLVM makes up have
/// the right types, but a crate may declare a pointer as an integer.
static bool mayPassPointer(const CallBase &Call, Caller By) {
  auto MayBePointer = [&](const Value *Passed) {
    Type *Of = Passed->getType();
    return !isa<ConstantData>(Passed) &&
           (Of->isPointerTy() || Of->isAggregateType() ||
            (By != Caller::Sysroot && Of->isIntegerTy(64)));
  };
  return MayBePointer(&Call) || any_of(Call.args(), MayBePointer);
}

void FunctionBuilder::translateLibrary(CallBase &Call, const Function &Callee,
                                       bool IsTrusted, bool IsSysroot) {
  Caller By = IsSysroot   ? Caller::Sysroot
              : IsTrusted ? Caller::Trusted
                          : Caller::Untrusted;
  const LibcFunction *Entry = lookupLibc(Call);
  if (Callee.getName().starts_with(abi::symbol::Prefix) &&
      !lookupLibc(Callee.getName()))
    return translateRuntimeCall(Call);
  if (Entry)
    translateEffects(Call, *Entry, By);
  // std's commands and gated calls move no pointer beyond their effects.
  if (Entry && (IsSysroot || !needsGate(Call, *Entry)))
    return;
  if (Entry && Entry->Choice)
    return translateChoice(Call, By);

  bool IsGated =
      !IsSysroot && !(IsTrusted && (Entry || isInLibc(Callee.getName())));
  if (IsGated)
    Whole.Built.ForeignCalls.push_back(&Call);
  if (IsGated || mayPassPointer(Call, By))
    handToForeignCode(Call);
}

/// A call that could turn out to be any system call or command.
void FunctionBuilder::translateChoice(CallBase &Call, Caller By) {
  SmallVector<Address> Arguments;
  for (unsigned Index = 0; Index < Call.arg_size(); ++Index)
    Arguments.push_back(argument(Call, Index, Purpose::Addressing));
  Address Any = unite(Arguments).anywhere();
  use(Op::Write, untrust({}, note(Call)), site({&Call, Site::Role::Write}));

  // Its arguments may stay in safe memory, which a gate would hide from it.
  if (Call.hasFnAttr(ReadOnlyAttr)) {
    letOut(load(Any, flow::WordSize), Call);
    return giveResult(Call, define({.Kind = Op::Unknown}));
  }
  if (By == Caller::Untrusted)
    Whole.Built.ForeignCalls.push_back(&Call);
  handToForeignCode(Call);
  store(Any, flow::WordSize, received());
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

/// The runtime's own entry points are trusted, and may call what they are
/// given.
void FunctionBuilder::translateRuntimeCall(CallBase &Call) {
  SmallVector<Address> Arguments;
  for (Value *Passed : Call.args())
    Arguments.push_back(Passed->getType()->isPointerTy() ? trace(Passed)
                                                         : Address{});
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
