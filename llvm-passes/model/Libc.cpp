// FunctionBuilder: the effects that the table in abi/libc gives for a call.

#include "model/Builder.h"

#include <sys/socket.h>

using namespace llvm;
using stockade::flow::Op;

namespace stockade::model {

using Shape = LibcEffect::Shape;

/// The words of a longer buffer are not worth telling from its neighbours.
static constexpr uint64_t LongestExactExtent = 1024;

/// Whether a crate outside the sysroot may read what std has written.
static bool hasReceiverOutsideSysroot(const Module &M) {
  return any_of(M, [](const Function &Callee) {
    return lookupLibc(Callee) && any_of(Callee.users(), [](const User *Using) {
             const auto *Call = dyn_cast<CallBase>(Using);
             const LibcFunction *Entry = Call ? lookupLibc(*Call) : nullptr;
             return Entry &&
                    Call->getAttributes().hasFnAttr(abi::attribute::Caller) &&
                    (Entry->Choice || Entry->find(LibcEffect::Receives));
           });
  });
}

class FunctionBuilder::LibcCall {
public:
  LibcCall(FunctionBuilder &In, CallBase &Call, const LibcFunction &Entry,
           Caller By)
      : In(In), Call(Call), Entry(Entry), By(By) {}

  void translate() {
    for (const LibcEffect &Effect : Entry.Effects)
      translate(Effect);
    for (LibcOrigin Origin : Entry.Results)
      In.giveResult(Call, pointerFrom(Origin));
    if (Entry.Results.empty() && Call.getType()->isPointerTy())
      In.giveResult(Call, pointerFrom({LibcOrigin::Unknown}));

    // A stand-in checks all of its arguments or none.
    if (Entry.has(LibcFunction::StandIn) || !Entry.Uses.empty())
      checkWrite(In.unite(Written), Call.arg_size());
  }

private:
  /// Some memory, and how many of its bytes matter.
  struct Range {
    Address Start;
    uint64_t Size;
  };

  Address argument(unsigned Index) {
    return Index < Call.arg_size()
               ? In.argument(Call, Index, Purpose::Addressing)
               : Address{};
  }

  /// Whether an address comes as an integer that was not just cast from it.
  bool isBareNumber(unsigned Index) const {
    Value *Passed =
        Index < Call.arg_size() ? Call.getArgOperand(Index) : nullptr;
    return Passed && Passed->getType()->isIntegerTy() &&
           !isa<Constant, PtrToIntInst>(Passed) &&
           !isMark(*Passed, MarkKind::Address);
  }

  Address wordAt(Address At) { return In.load(At, flow::WordSize); }

  /// The memory that \p Effect concerns.
  Address target(const LibcEffect &Effect) {
    auto BuffersOf = [&](Address Vector) {
      return wordAt(Vector.moved(0, sizeof(iovec)));
    };
    Address Given = argument(Effect.Arg);
    if (By != Caller::Sysroot && isBareNumber(Effect.Arg))
      Given = In.unite({Given, In.define({.Kind = Op::Unknown})});
    switch (Effect.Through) {
    case Shape::Itself:
      return Given;
    case Shape::Pointee:
      return wordAt(Given);
    case Shape::Iovec:
      return BuffersOf(Given);
    case Shape::Mmsghdr:
      Given = Given.moved(0, sizeof(mmsghdr));
      [[fallthrough]];
    case Shape::Msghdr:
      return In.unite(
          {wordAt(Given.moved(offsetof(msghdr, msg_name))),
           BuffersOf(wordAt(Given.moved(offsetof(msghdr, msg_iov)))),
           wordAt(Given.moved(offsetof(msghdr, msg_control)))});
    }
    llvm_unreachable("every shape is covered");
  }

  Range range(const LibcEffect &Effect) {
    uint64_t Size = Effect.Through == Shape::Itself
                        ? constantExtent(Call, Effect).value_or(0)
                        : 0;
    if (Size > 0 && Size <= LongestExactExtent)
      return {target(Effect), Size};
    return {target(Effect).anywhere(), flow::WordSize};
  }

  void fill(Range Filled, Address With) {
    In.store(Filled.Start, Filled.Size, With);
  }

  /// std only reads what libc owns, and gives it to nobody. An unknown pointer
  /// would make all that any program exposes unsafe.
  Address pointerFrom(LibcOrigin Origin) {
    switch (Origin.Is) {
    case LibcOrigin::Argument:
      return argument(Origin.Arg).anywhere();
    case LibcOrigin::Pointee:
      return wordAt(argument(Origin.Arg)).anywhere();
    case LibcOrigin::Specific:
      if (By == Caller::Sysroot)
        return wordAt(In.pseudoGlobal(ThreadKeys));
      [[fallthrough]];
    case LibcOrigin::Unknown:
      return By == Caller::Sysroot ? Address{}
                                   : In.define({.Kind = Op::Unknown});
    case LibcOrigin::Own:
      return By == Caller::Sysroot ? Address{} : newUnsafeObject();
    }
    llvm_unreachable("every origin is covered");
  }

  Address newUnsafeObject() {
    Address Object = In.define({.Kind = Op::Slot});
    In.forceUnsafe(Object, Call);
    return Object;
  }

  void checkWrite(Address Target, unsigned Arg) {
    In.use(Op::Write,
           By == Caller::Untrusted ? In.untrust(Target, In.note(Call)) : Target,
           In.site({&Call, Site::Role::ArgumentWrite, Arg}));
  }

  void write(Address Target, unsigned Arg) {
    if (Entry.has(LibcFunction::StandIn))
      Written.push_back(Target);
    else
      checkWrite(Target, Arg);
  }

  /// The pointers among the values that follow \p Format.
  Address formatted(const LibcEffect &Format) {
    if (const LibcEffect *List = Entry.find(LibcEffect::List))
      return wordAt(wordAt(argument(List->Arg).anywhere()).anywhere());
    SmallVector<Address> Values;
    for (unsigned Index = Format.Arg + 1; Index < Call.arg_size(); ++Index)
      Values.push_back(argument(Index));
    return In.unite(Values);
  }

  void scan(const LibcEffect &Format) {
    Address Targets = formatted(Format);
    write(Targets, Format.Arg);
    if (mayConvert(*Call.getArgOperand(Format.Arg), "pma"))
      fill({Targets, flow::WordSize}, pointerFrom({LibcOrigin::Unknown}));
  }

  void copy(Address To, Address From) {
    if (To && From)
      In.Code.Body.push_back(
          {.Kind = Op::Move, .Target = In.exact(To), .Source = In.exact(From)});
  }

  /// What std sends is nearly always text, in which the model may see pointers
  /// that are not there. So it goes only to those who could receive them.
  void send(const LibcEffect &Effect) {
    if (By != Caller::Sysroot) {
      auto [Start, Size] = range(Effect);
      In.letOut(In.load(Start, Size), Call);
    } else if (hasReceiverOutsideSysroot(In.Whole.M)) {
      copy(In.pseudoGlobal(SentBySysroot), target(Effect));
    }
  }

  void callBack(const LibcEffect &Effect) {
    Address Callee = target(Effect);
    SmallVector<Address> Arguments;
    for (const LibcEffect &Each : Entry.Effects) {
      // A sorted array is handed over an element at a time.
      if (Each.Does == LibcEffect::Handed)
        Arguments.push_back(Entry.find(LibcEffect::Copies) ||
                                    !Entry.Results.empty()
                                ? target(Each).anywhere()
                                : target(Each));
      else if (Each.Does == LibcEffect::TakesSpecific && By == Caller::Sysroot)
        Arguments.push_back(pointerFrom({LibcOrigin::Specific}));
    }
    if (By == Caller::Sysroot ||
        (Effect.Does == LibcEffect::Calls &&
         definedCallback(*Call.getArgOperand(Effect.Arg))))
      return In.callBack(Callee, Arguments);
    // It may be given pointers of libc's, and its result may be kept.
    Arguments.push_back(Callee);
    In.letOut(In.unite(Arguments), Call);
  }

  void translate(const LibcEffect &Effect) {
    switch (Effect.Does) {
    case LibcEffect::Writes:
    case LibcEffect::Stream:
    case LibcEffect::Directory:
    case LibcEffect::List:
      return write(target(Effect), Effect.Arg);
    case LibcEffect::Vetted:
      if (Address Target = target(Effect))
        In.forceUnsafe(Target, Call);
      return;
    case LibcEffect::Prints:
      if (mayConvert(*Call.getArgOperand(Effect.Arg), "n"))
        write(formatted(Effect), Effect.Arg);
      return;
    case LibcEffect::Scans:
      return scan(Effect);
    case LibcEffect::Stores:
      return fill(range(Effect), pointerFrom(Effect.From));
    case LibcEffect::Copies:
      return copy(target(Effect), Effect.From.Arg == Effect.Arg
                                      ? target(Effect).anywhere()
                                      : argument(Effect.From.Arg));
    case LibcEffect::Sends:
      return send(Effect);
    case LibcEffect::Receives:
      if (By != Caller::Sysroot)
        fill(range(Effect), In.received());
      return;
    case LibcEffect::Specific:
      if (By == Caller::Sysroot)
        return fill({In.pseudoGlobal(ThreadKeys), flow::WordSize},
                    target(Effect));
      [[fallthrough]];
    case LibcEffect::Kept:
      return In.letOut(target(Effect), Call);
    case LibcEffect::Calls:
    case LibcEffect::Later:
      return callBack(Effect);
    case LibcEffect::Thrown:
      return fill({In.pseudoGlobal(Exceptions), flow::WordSize},
                  target(Effect));
    case LibcEffect::Reads:
    case LibcEffect::Handed:
    case LibcEffect::TakesSpecific:
      return;
    }
  }

  FunctionBuilder &In;
  CallBase &Call;
  const LibcFunction &Entry;
  Caller By;
  /// What the stand-in may write.
  SmallVector<Address> Written;
};

void FunctionBuilder::translateEffects(CallBase &Call,
                                       const LibcFunction &Entry, Caller By) {
  LibcCall(*this, Call, Entry, By).translate();
}

} // namespace stockade::model
