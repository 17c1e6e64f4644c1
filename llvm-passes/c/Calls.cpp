// Decides how each call that leaves a C or C++ file is confined.

#include "c/Steps.h"
#include "support/Annotations.h"
#include "support/LibcEffects.h"
#include "support/Markers.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/Module.h"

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
  if (Name == "__cxa_demangle")
    return false;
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
  bool NeedsNoGate = (Effects && Effects->SelfContained) ||
                     isLanguageSupport(*Callee) || onlyKeepsPointer(*Callee) ||
                     callsBackIntoFile(Call, *Callee);
  if (!NeedsNoGate)
    setGated(Call);
}

void annotateCalls(Function &F) {
  for (CallBase *Call : collect<CallBase>(F))
    annotateCall(*Call);
}

} // namespace stockade
