#include "report/Places.h"

#include "support/Frames.h"

#include "llvm/Support/Path.h"

using namespace llvm;

namespace stockade {

static std::string pathOf(const DIFile &File) {
  SmallString<128> Path(File.getFilename());
  if (!File.getDirectory().empty())
    sys::path::make_absolute(File.getDirectory(), Path);
  return Path.str().str();
}

size_t Places::number(const DIScope &Scope, const DIFile &File, unsigned Line,
                      unsigned Column) {
  std::string Path = pathOf(File);
  auto [Entry, IsNew] = Numbers.try_emplace({Path, Line, Column}, Table.size());
  if (IsNew)
    Table.push_back(json::Object{{"file", Path},
                                 {"line", Line},
                                 {"column", Column},
                                 {"crate", crateOf(Scope).str()},
                                 {"sysroot", isSystemSource(Path)}});
  return Entry->second;
}

json::Array Places::trace(ArrayRef<const DILocation *> Chain) {
  SmallVector<const DILocation *> All, Chosen;
  for (const DILocation *Frame : Chain)
    for (; Frame; Frame = Frame->getInlinedAt())
      if (Frame->getFile())
        All.push_back(Frame);
  copy_if(All, std::back_inserter(Chosen), [](const DILocation *Frame) {
    return !isSystemSource(pathOf(*Frame->getFile()));
  });
  if (Chosen.empty() && !All.empty())
    Chosen.push_back(All.front());

  json::Array Result;
  for (const DILocation *Frame : Chosen) {
    const DISubprogram &Around = *Frame->getScope()->getSubprogram();
    // Merging two instructions leaves line 0.
    unsigned Line = Frame->getLine() ? Frame->getLine() : Around.getLine();
    Result.push_back(
        number(Around, *Frame->getFile(), Line, Frame->getColumn()));
  }
  return Result;
}

} // namespace stockade
