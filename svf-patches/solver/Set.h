// A points-to set. Most have a few members that lie far apart, which a sorted
// array holds in a fraction of the time and space of SVF's sparse bit vector.

#ifndef STOCKADE_SOLVER_SET_H
#define STOCKADE_SOLVER_SET_H

#include <algorithm>
#include <cstdint>
#include <vector>

namespace stockade::solver {

using Element = uint32_t;
using Elements = std::vector<Element>;

inline void sortUniquely(std::vector<uint32_t> &Numbers) {
  if (!std::ranges::is_sorted(Numbers))
    std::ranges::sort(Numbers);
  Numbers.erase(std::ranges::unique(Numbers).begin(), Numbers.end());
}

class Set {
public:
  /// In ascending order.
  const Elements &members() const { return Members; }

  /// Adds \p Sorted, and appends to \p News those that were not there yet.
  void add(const auto &Sorted, Elements &News) {
    size_t First = News.size();
    auto Next = Members.begin();
    for (Element Member : Sorted) {
      if (Next != Members.end() && *Next < Member)
        Next = std::lower_bound(Next + 1, Members.end(), Member);
      if (Next != Members.end() && *Next == Member)
        ++Next;
      else
        News.push_back(Member);
    }
    // Merging from the back moves each member once.
    size_t Old = Members.size(), Added = News.size() - First;
    Members.resize(Old + Added);
    while (Added) {
      Element &Place = Members[Old + Added - 1];
      if (Old && Members[Old - 1] > News[First + Added - 1])
        Place = Members[--Old];
      else
        Place = News[First + --Added];
    }
  }

private:
  Elements Members;
};

} // namespace stockade::solver

#endif
