// Finds the suspect pointers, and the objects that they write.
//
// A pointer is suspect if it was loaded from an object that is not safe, or
// through a pointer that is not trusted. What it writes cannot be safe either,
// so the two are found in turns.

#ifndef STOCKADE_SOLVER_HOLDING_H
#define STOCKADE_SOLVER_HOLDING_H

#include "solver/Analysis.h"

namespace stockade::solver {

class Holding {
public:
  /// Adds the member `Suspect` to the sets of \p Solved.
  explicit Holding(Analysis &Solved);

  /// A write through a suspect pointer that may reach the object, if any does.
  std::optional<flow::Point> writeOf(ObjectId Id) const {
    return Id < Writes.size() ? Writes[Id] : std::nullopt;
  }

private:
  void findWrites();
  /// Returns whether that is news.
  bool hold(Element Target, flow::Point Write);
  bool spread(const std::vector<bool> &IsUnsafe, bool IsBlobUnsafe);

  Analysis &Solved;
  std::vector<std::optional<flow::Point>> Writes;
  bool IsBlobHeld = false;
};

} // namespace stockade::solver

#endif
