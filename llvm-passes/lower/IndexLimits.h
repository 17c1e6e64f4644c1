// One comparison of the index with a *limit*, in place of the two tests of a
// write to `base[index]`.
//
// In a loop the limit is 0 unless the base *has room*: it is so far inside the
// region that every short index leads into the region too. The limit is chosen
// where the base gets its value.
//
// An unsafe local is known to be in the region, so its limit is a constant.

#ifndef STOCKADE_LOWER_INDEXLIMITS_H
#define STOCKADE_LOWER_INDEXLIMITS_H

#include "confine/Earlier.h"
#include "lower/Bases.h"
#include "support/Markers.h"

namespace stockade {

struct IndexTest {
  /// True only if the address is near the region, and a short step from its
  /// base.
  llvm::Value *Passes = nullptr;
  /// Passing makes this needless too.
  std::optional<TakenStep> Step;

  /// Starts the path on which it has not passed.
  void emitFailure(llvm::IRBuilderBase &B, CheckCall &Check) const;
};

class IndexLimits {
public:
  /// The function must keep its blocks for as long as this is used.
  explicit IndexLimits(llvm::Function &F) : InLoops(F) {}

  /// May move \p Check a little earlier.
  std::optional<IndexTest> test(CheckCall &Check);

private:
  llvm::Value *limitFor(CheckCall &Check, llvm::Value *Base, uint64_t Stride);

  Bases InLoops;
  /// By the stride and the trust.
  llvm::DenseMap<std::pair<uint64_t, unsigned>, Bases::Results> Limits;
};

} // namespace stockade

#endif
