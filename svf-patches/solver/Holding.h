// Finds the suspect pointers, and the objects that they write.
//
// A pointer is suspect if it was loaded from an object that is not safe, or
// through a pointer that is not trusted. What it writes cannot be safe either,
// so the two are found in turns. What untrusted code indexes is held too, which
// takes the start of an over-read away from the objects that stay.

#ifndef STOCKADE_SOLVER_HOLDING_H
#define STOCKADE_SOLVER_HOLDING_H

#include "solver/Analysis.h"

namespace stockade::solver {

class Holding {
public:
  /// Adds the member `Suspect` to the sets of \p Solved.
  explicit Holding(Analysis &Solved);

  /// Why the object cannot be safe, or null if it is not for one of these
  /// causes.
  const flow::Reason *reasonOf(ObjectId Id) const {
    return Id < Reasons.size() && Reasons[Id].Why != flow::Cause::None
               ? &Reasons[Id]
               : nullptr;
  }
  /// Whether the object is part of a `Protected` value, and only pointers that
  /// name it lead there.
  bool isGuarded(ObjectId Id) const {
    return Id < IsGuarded.size() && IsGuarded[Id] && !Solved.Heap.isMerged(Id);
  }
  /// Whether one of \p Targets is such an object, or lies in one.
  bool mayBeGuarded(Pointers Targets) const;

private:
  void findInGuarded();
  void findIndexed();
  void findWrites();
  /// Returns whether that is news.
  bool hold(Element Target, const flow::Reason &Because);
  void holdContainers();
  bool spread(const std::vector<bool> &IsUnsafe, bool IsBlobUnsafe);

  Analysis &Solved;
  std::vector<flow::Reason> Reasons;
  std::vector<bool> IsGuarded;
  /// The fields and parts that lie in guarded objects.
  std::set<ObjectId> InGuarded;
  bool IsBlobHeld = false;
};

} // namespace stockade::solver

#endif
