// What lowering left in a program, for tools/xpy/bench. With the number of
// calls of each function, it gives the share of stack objects that are safe.

#ifndef STOCKADE_LOWER_CENSUS_H
#define STOCKADE_LOWER_CENSUS_H

#include <string>
#include <vector>

namespace stockade {

struct Census {
  struct Frame {
    std::string Function;
    unsigned SafeSlots, UnsafeSlots;
  };
  std::vector<Frame> Frames;
  /// Places where an address is tested, and where one is redirected.
  unsigned Tests = 0, Redirects = 0;
};

} // namespace stockade

#endif
