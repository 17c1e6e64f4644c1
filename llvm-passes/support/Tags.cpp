#include "support/Tags.h"

#include "llvm/IR/DerivedTypes.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace stockade {

static void spell(raw_ostream &Out, const Type &Part) {
  if (Part.isPointerTy()) {
    Out << "i64";
  } else if (Part.isStructTy() || Part.isFunctionTy()) {
    Out << '(';
    for (const Type *Inner : Part.subtypes())
      spell(Out << ' ', *Inner);
    Out << ')';
  } else {
    Out << Part;
  }
}

uint32_t signatureTag(const FunctionType &Signature) {
  // A tag lies among code. With this bit in each byte it is never 0, and has no
  // 0x0f, with which the instructions that change protection keys start.
  constexpr uint32_t SetInEachByte = 0x80808080;
  std::string Text;
  raw_string_ostream Out(Text);
  spell(Out, Signature);
  return static_cast<uint32_t>(xxh3_64bits(Text)) | SetInEachByte;
}

} // namespace stockade
