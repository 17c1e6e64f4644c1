#include "support/Diagnostics.h"

#include "support/Frames.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace stockade {

void failBuild(const Twine &Message) {
  errs() << "error: stockade: " << Message << "\n";
  // Other threads of the compiler are running, so skip the destructors.
  std::_Exit(EXIT_FAILURE);
}

void warn(LLVMContext &Context, const Twine &Message) {
  // This is the one kind of diagnostic that rustc passes on with its severity.
  Context.diagnose(DiagnosticInfoInlineAsm(0, Message, DS_Warning));
}

std::string positionOf(const Instruction &I) {
  if (const DILocation *Frame =
          userFrame(I) ? userFrame(I) : I.getDebugLoc().get())
    return formatv("{0}:{1}:{2}", shownFile(*Frame), Frame->getLine(),
                   Frame->getColumn());
  // A stack slot has no position of its own.
  for (const User *Using : I.users())
    if (const auto *Later = cast<Instruction>(Using); Later->getDebugLoc())
      return positionOf(*Later);
  const DISubprogram *Around = I.getFunction()->getSubprogram();
  return Around ? formatv("{0}:{1}", Around->getFilename(), Around->getLine())
                      .str()
                : I.getFunction()->getName().str();
}

} // namespace stockade
