// The data behind LibcEffects.h.

#ifndef STOCKADE_SUPPORT_LIBCTABLE_H
#define STOCKADE_SUPPORT_LIBCTABLE_H

#include "support/LibcEffects.h"

#include "llvm/ADT/StringMap.h"

#include <map>

namespace stockade {

struct LibcTable {
  using ByNumber = std::map<uint64_t, LibcFunction>;

  llvm::StringMap<LibcFunction> Functions;
  /// The printf family, as it behaves given a format without `%n`.
  llvm::StringMap<LibcFunction> Printers;
  /// Argument numbers count the system call's number as argument 0.
  ByNumber SystemCalls;
  ByNumber FutexOperations;
  ByNumber FcntlCommands;
  ByNumber IoctlRequests;
  ByNumber PrctlOptions;

  static const LibcTable &get();
};

} // namespace stockade

#endif
