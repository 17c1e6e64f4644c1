// A points-to set. Most have a few members that lie far apart, which a sorted
// array holds in a fraction of the time and space of SVF's sparse bit vector.

#ifndef STOCKADE_SOLVER_SET_H
#define STOCKADE_SOLVER_SET_H

#include <algorithm>
#include <cstdint>
#include <span>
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
    const Element *Next = Members.data(), *End = Next + Members.size();
    for (Element Member : Sorted) {
      if (Next != End && *Next < Member)
        Next = firstNotBelow(Member, Next + 1, End);
      if (Next != End && *Next == Member)
        ++Next;
      else
        News.push_back(Member);
    }
    if (News.size() > First)
      merge(std::span(News).subspan(First));
  }

  void remove(const Elements &Sorted) {
    std::erase_if(Members, [&](Element Member) {
      return std::ranges::binary_search(Sorted, Member);
    });
  }

private:
  /// Like `std::lower_bound`. In sets of the usual size it is quicker to stride
  /// ahead, because no load has to wait for the one before.
  static const Element *firstNotBelow(Element Wanted, const Element *Start,
                                      const Element *End) {
    constexpr ptrdiff_t Stride = 16, Far = 64 * Stride;
    if (End - Start > Far && Start[Far] < Wanted)
      return std::lower_bound(Start + Far, End, Wanted);
    while (End - Start >= Stride && Start[Stride - 1] < Wanted)
      Start += Stride;
    auto IsBelow = [Wanted](Element Member) { return Member < Wanted; };
    return Start + (End - Start >= Stride
                        ? std::count_if(Start, Start + Stride, IsBelow)
                        : std::count_if(Start, End, IsBelow));
  }

  /// Merging from the back moves each member once.
  void merge(std::span<const Element> Absent) {
    size_t Old = Members.size();
    Members.resize(Old + Absent.size());
    Element *Start = Members.data(), *Unmoved = Start + Old;
    for (size_t Left = Absent.size(); Left; --Left) {
      Element Member = Absent[Left - 1];
      if (Unmoved != Start && Unmoved[-1] > Member) {
        Element *Above =
            Start + (firstNotBelow(Member, Start, Unmoved) - Start);
        std::move_backward(Above, Unmoved, Unmoved + Left);
        Unmoved = Above;
      }
      Unmoved[Left - 1] = Member;
    }
  }

  Elements Members;
};

} // namespace stockade::solver

#endif
