// All of C is untrusted, so its annotations need no analysis of the program.

#include "c/Steps.h"
#include "confine/Address.h"
#include "support/Annotations.h"
#include "support/Emit.h"
#include "support/Markers.h"
#include "support/Writes.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace stockade {

/// Whether \p Text has an operand that the assembly could store through: in
/// AT&T syntax, an address as the last operand, or a string instruction.
static bool mayStore(StringRef Text) {
  SmallVector<StringRef> Lines;
  SplitString(Text, Lines, "\n;");
  return any_of(Lines, [](StringRef Line) {
    Line = Line.trim();
    return Line.ends_with(")") || Line.contains("stos") ||
           Line.starts_with("rep") || Line.contains("syscall") ||
           Line.starts_with("call") || Line.contains('[') ||
           (Line.contains("xchg") && Line.contains('('));
  });
}

/// Memory operands are checked like stores. What else the assembly writes we
/// cannot see.
static void nameIfUnconfined(const CallBase &Call) {
  const auto *Assembly = dyn_cast<InlineAsm>(Call.getCalledOperand());
  if (Assembly && mayStore(Assembly->getAsmString()))
    WithColor::warning(errs(), "stockade")
        << Call.getModule()->getSourceFileName() << ": inline assembly in "
        << demangle(Call.getFunction()->getName())
        << " may write memory and is not confined\n";
}

void annotateWrites(Function &F) {
  for (Instruction &I : instructions(F)) {
    if (!all_of(writesOf(I), [](const Write &Written) {
          return provenObject(Written, Proof::Ranges) != nullptr;
        }))
      setChecked(I);
    if (auto *Call = dyn_cast<CallBase>(&I))
      nameIfUnconfined(*Call);
  }
}

static bool isOnlyLoaded(const Value &Pointer) {
  return all_of(Pointer.users(), [](const User *Access) {
    return isa<LoadInst>(Access) ||
           (isa<GetElementPtrInst>(Access) && isOnlyLoaded(*Access));
  });
}

/// A structure passed by value lies next to the return address.
static void copyToLocal(Argument &Passed) {
  Function &F = *Passed.getParent();
  Type *Ty = Passed.getParamByValType();
  Align Alignment = Passed.getParamAlign().valueOrOne();
  IRBuilder<> B(&F.getEntryBlock().front());
  AllocaInst *Copy = B.CreateAlloca(Ty, nullptr, Passed.getName() + ".copy");
  Copy->setAlignment(std::max(Copy->getAlign(), Alignment));
  Passed.replaceAllUsesWith(Copy);
  B.SetInsertPoint(gatherAllocas(F));
  B.CreateMemCpy(Copy, Alignment, &Passed, Alignment,
                 F.getDataLayout().getTypeAllocSize(Ty));
}

void annotateLocals(Function &F) {
  for (Argument &Passed : F.args())
    if (Passed.hasByValAttr() && !isOnlyLoaded(Passed))
      copyToLocal(Passed);
  for (AllocaInst *Slot : collect<AllocaInst>(F))
    if (!isSelfContained(*Slot, Proof::Ranges))
      setClass(*Slot, MemoryClass::Unsafe);
}

void annotateGlobals(Module &M) {
  for (GlobalVariable &Variable : M.globals())
    if (!Variable.getName().starts_with("llvm.") &&
        !Variable.getSection().starts_with(".init_array") &&
        !Variable.getSection().starts_with(".fini_array"))
      setClass(Variable, MemoryClass::Unsafe);
}

} // namespace stockade
