// The sizes from which the passes treat code as large. A build uses these
// values. A test lowers them, to reach with a small program what only large
// ones do.

#ifndef STOCKADE_SUPPORT_THRESHOLDS_H
#define STOCKADE_SUPPORT_THRESHOLDS_H

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <string>
#include <vector>

namespace stockade {

struct Thresholds {
  /// Knowing the value in an `Arc` by its type confuses all those of one type.
  /// It pays in a program of this many instructions, which is too large for the
  /// pointers to them to be followed exactly.
  uint64_t SharedByType = 120'000;
  /// A search of more integers than this gives the cautious answer.
  uint64_t MostSearched = 500;
  /// No function of std with more instructions is inlined into a debug build.
  uint64_t LargestInlined = 40;
  /// In a longer loop the checks weigh little, and the copy much.
  uint64_t LongestLoop = 400;
  /// How many instructions of a function may be copied so that checks can share
  /// a test.
  uint64_t MostCopied = 4000;
  /// The solver's own, each as `--set` takes it.
  std::vector<std::string> OfSolver;

  /// Reads a list such as `all=0,longest-loop=9,solver.growth=1`, where `all`
  /// stands for the numbers above. Returns whether it could.
  bool set(llvm::StringRef List);
};

} // namespace stockade

#endif
