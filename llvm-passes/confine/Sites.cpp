#include "confine/Sites.h"

#include "abi/Abi.h"
#include "support/Frames.h"
#include "support/Options.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace stockade {

static const DILocation *reportedFrame(const Instruction &I) {
  const DILocation *Frame = userFrame(I);
  return Frame ? Frame : I.getDebugLoc().get();
}

Constant *SiteTable::intern(Constant *Contents, StringRef Name) {
  Constant *&Known = Globals[Contents];
  if (!Known) {
    auto *Global =
        new GlobalVariable(M, Contents->getType(), true,
                           GlobalValue::PrivateLinkage, Contents, Name);
    Global->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
    Global->setAlignment(
        M.getDataLayout().getABITypeAlign(Contents->getType()));
    Known = Global;
  }
  return Known;
}

Constant *SiteTable::siteOf(const Instruction &I, abi::Access Kind,
                            Trust Pointer) {
  std::string File;
  unsigned Line = 0;
  unsigned Column = 0;
  if (!Options::get().OneSite.empty()) {
    File = Options::get().OneSite;
  } else if (const DILocation *Frame = reportedFrame(I)) {
    File = shownFile(*Frame);
    Line = Frame->getLine();
    Column = Frame->getColumn();
    // Merging two writes leaves line 0. Their function is the best we know.
    if (Line == 0)
      Line = Frame->getScope()->getSubprogram()->getLine();
  } else if (const DISubprogram *Owner = I.getFunction()->getSubprogram()) {
    File = Owner->getFilename();
    Line = Owner->getLine();
  } else {
    File = demangle(I.getFunction()->getName());
  }

  return intern(contents(File, Line, Column, Kind, Pointer), "stockade.site");
}

Constant *SiteTable::contents(StringRef File, unsigned Line, unsigned Column,
                              abi::Access Kind, Trust Pointer) {
  LLVMContext &Ctx = M.getContext();
  auto Number = [&](unsigned Value) {
    return ConstantInt::get(Type::getInt32Ty(Ctx), Value);
  };
  unsigned Access = static_cast<unsigned>(Kind) |
                    (admitsHeld(Pointer) ? abi::SuspectAccess : 0) |
                    (Pointer == Trust::Entitled ? abi::EntitledAccess : 0);
  Constant *Name =
      intern(ConstantDataArray::getString(Ctx, File), "stockade.file");
  return ConstantStruct::getAnon(
      {Name, Number(Line), Number(Column), Number(Access)});
}

} // namespace stockade
