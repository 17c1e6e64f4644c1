// FunctionBuilder: inline assembly.

#include "assembly/Stores.h"
#include "assembly/Template.h"
#include "model/Builder.h"
#include "support/Frames.h"
#include "support/Writes.h"

#include "llvm/IR/DebugInfoMetadata.h"

using namespace llvm;

namespace stockade::model {

/// `black_box` and compiler fences have no instructions, or only a comment.
static bool isEmpty(const CallBase &Call) {
  StringRef Text = assemblyOf(Call)->getAsmString().trim();
  return Text.empty() ||
         (Text.starts_with("/*") && Text.find("*/") == Text.size() - 2) ||
         (Text.starts_with("#") && !Text.contains('\n'));
}

/// std's own assembly, such as `cpuid`, is of interest only when given a
/// pointer.
static bool isOfInterest(const CallBase &Call) {
  return userFrame(Call) == Call.getDebugLoc().get() ||
         any_of(Call.args(),
                [](Value *Passed) { return Passed->getType()->isPointerTy(); });
}

void FunctionBuilder::translateAssembly(CallBase &Call) {
  // Only a streaming store that was lifted declares its output.
  if (SmallVector<Write, 1> Declared = writesOf(Call); !Declared.empty())
    return store(trace(Declared.front().Pointer->get()), Declared.front().Size,
                 trace(Call.getArgOperand(Call.arg_size() - 1)));

  bool IsEmpty = isEmpty(Call);
  if (!IsEmpty && isOfInterest(Call)) {
    bool ClaimsToWrite =
        !Call.onlyReadsMemory() && !Call.onlyAccessesInaccessibleMemory();
    HiddenStores Found = hiddenStoresOf(Call);
    if (Found == HiddenStores::Some ||
        (Found == HiddenStores::Unknown && ClaimsToWrite))
      Whole.Built.WritingAssembly.push_back(&Call);
    if (Found == HiddenStores::Some || ClaimsToWrite)
      return handToForeignCode(Call);
  }
  for (unsigned Index = 0;
       Index < Call.arg_size() && !Call.getType()->isVoidTy(); ++Index) {
    Address Passed = argument(Call, Index, Purpose::Addressing);
    giveResult(Call, IsEmpty ? Passed : Passed.anywhere());
    if (!IsEmpty && Call.mayReadFromMemory())
      giveResult(Call, load(Passed.anywhere(), flow::WordSize));
  }
}

} // namespace stockade::model
