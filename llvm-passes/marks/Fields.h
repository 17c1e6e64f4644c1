// The table in which rustc describes the fields that the analysis knows by
// their type. It is the named metadata `stockade.fields`, with a row
// `!{!"KEY", i64 SIZE}` for each, so linking modules joins their tables. A
// struct has a row if its `lent` marks are not to be believed.

#ifndef STOCKADE_MARKS_FIELDS_H
#define STOCKADE_MARKS_FIELDS_H

#include "llvm/ADT/StringMap.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace stockade {

class FieldTable {
public:
  explicit FieldTable(llvm::Module &M);

  /// Returns the key, which labels the field's marks.
  std::string add(uint64_t Identity, uint64_t Size);
  /// 0 if it is unknown.
  uint64_t sizeOf(llvm::StringRef Key) const { return Sizes.lookup(Key); }

  /// Says of a struct that the program may get from a field to the whole.
  void addRecast(uint64_t Identity) { add(Identity, 1); }
  bool isRecast(llvm::StringRef Key) const { return Sizes.contains(Key); }

  static void erase(llvm::Module &M);

private:
  llvm::Module &M;
  llvm::StringMap<uint64_t> Sizes;
};

} // namespace stockade

#endif
