// What the compiler driver tells the plugin about the crate being compiled.

#ifndef STOCKADE_SUPPORT_OPTIONS_H
#define STOCKADE_SUPPORT_OPTIONS_H

#include "abi/Abi.h"
#include "support/Thresholds.h"

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace stockade {

/// Each but the first is set by its name in lower case with hyphens, through
/// `stockade_set_option`, or through `-stockade-option=name=value` in opt.
struct Options {
  /// The plugin also runs in clang and opt.
  bool InRustc = false;
  /// The policy's text, which the passes only copy into the program. Empty
  /// unless an isolated program is being linked.
  std::string Stamp;
  /// In bytes, a power of two.
  uint64_t RegionSize = abi::DefaultRegionSize;
  /// The region is divided. Setting `slot-size` says so.
  bool HasArenas = false;
  /// In bytes, a power of two. A file of C reads it when the program runs.
  uint64_t SlotSize = 0;
  abi::Confinement Confinement = abi::Confinement::Check;
  /// No violation returns. A file of C cannot know that.
  bool Aborts = false;
  /// The program is a `cdylib` or a `staticlib`. Set as `library`.
  bool IsLibrary = false;
  /// If not empty, every check names this in place of its line.
  std::string OneSite;
  std::string Program;
  /// The command that runs the solver.
  std::string Solver;
  /// If not empty, the bitcode of std, which rustc has then left out.
  std::string Std;
  /// If not empty, the path of the report's files without their extension.
  std::string Report;
  /// Set once for each crate.
  std::vector<std::string> Trusted;
  uint64_t Budget = 100'000'000;
  uint64_t MinSafePercent = 0;
  /// The line tables are there only for violation reports.
  bool DropDebugInfo = false;
  /// Build the program in the checking mode.
  bool CheckAnalysis = false;
  /// Set as `thresholds`.
  Thresholds Limits;

  bool isolates() const { return !Stamp.empty(); }
  bool reports() const { return !Report.empty(); }
  void set(llvm::StringRef Name, llvm::StringRef Value);
  static Options &get();
};

} // namespace stockade

#endif
