#include "libc/Table.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/GlobPattern.h"

#include <vector>

// Written by tools/xpy/libc/cxx.py. It comes last because of libc's macros.
#include "LibcTable.inc"

using namespace llvm;

namespace stockade {

const LibcEffect *LibcFunction::find(LibcEffect::Kind Wanted) const {
  const LibcEffect *Found = find_if(
      Effects, [&](const LibcEffect &Each) { return Each.Does == Wanted; });
  return Found == Effects.end() ? nullptr : Found;
}

namespace {
struct Index {
  Index() {
    for (auto [Name, Entry] : generated::Functions) {
      if (Name.contains('*'))
        ByPattern.emplace_back(cantFail(GlobPattern::create(Name)), Entry);
      else
        ByName[Name] = Entry;
    }
  }

  StringMap<const LibcFunction *> ByName;
  std::vector<std::pair<GlobPattern, const LibcFunction *>> ByPattern;
};
} // namespace

const LibcFunction *lookupLibc(StringRef Name) {
  static const Index Known;
  if (const LibcFunction *Entry = Known.ByName.lookup(Name))
    return Entry;
  for (const auto &[Pattern, Entry] : Known.ByPattern)
    if (Pattern.match(Name))
      return Entry;
  return nullptr;
}

} // namespace stockade
