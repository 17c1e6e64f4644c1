#include "solver/Predictions.h"

using namespace stockade::flow;

namespace stockade::solver {
namespace {

class Predictor {
public:
  explicit Predictor(Analysis &Solved) : Solved(Solved) {
    for (ObjectId Id = 0; Id < Solved.Program.Globals.size(); ++Id)
      Sites[Id] = Point::global(Id);
    for (const Instance &Owner : Solved.Instances)
      for (const Instance::Allocation &Each : Owner.Allocations)
        Sites[Each.Object] = {Owner.Function, Each.Where};
  }

  std::set<Point> merged() {
    std::set<Point> Found;
    std::set<ObjectId> Seen;
    // A lent field has no site, but its struct has.
    for (ObjectId Id = 0; Id < Solved.Heap.objectCount(); ++Id)
      if (Solved.Heap.isMerged(Id))
        addObject(Id, Found, Seen);
    return Found;
  }

  void add(Pointers Targets, std::set<Point> &Found, std::set<ObjectId> &Seen) {
    for (Element Member : Solved.Heap.members(Targets)) {
      if (Member == Blob)
        Found.insert(Point{});
      else if (Member > Blob)
        addObject(Solved.Heap.objectOf(Member), Found, Seen);
    }
  }

private:
  void addObject(ObjectId Id, std::set<Point> &Found,
                 std::set<ObjectId> &Seen) {
    if (!Seen.insert(Id).second)
      return;
    if (Solved.Heap.isMerged(Id))
      Found.insert(Point{});
    if (auto Site = Sites.find(Id); Site != Sites.end())
      Found.insert(Site->second);
    // A field that is known by its type really lies in its containers.
    if (auto Real = Solved.Heap.StoodFor.find(Id);
        Real != Solved.Heap.StoodFor.end())
      add(Pointers::many(Real->second), Found, Seen);
  }

  Analysis &Solved;
  std::map<ObjectId, Point> Sites;
};

} // namespace

void predict(Analysis &Solved, Verdict &Into) {
  std::map<Point, std::set<Pointers>> Writes;
  for (const Instance &Writer : Solved.Instances)
    for (const Instance::Use &Write : Writer.Writes)
      Writes[{Writer.Function, Write.Where}].insert(Write.Through);

  Predictor Predicting(Solved);
  for (const auto &[Write, InEachContext] : Writes) {
    std::set<Point> Found;
    std::set<ObjectId> Seen;
    for (Pointers Targets : InEachContext)
      Predicting.add(Targets, Found, Seen);
    Into.Predictions.push_back({Write, {Found.begin(), Found.end()}});
  }
  std::set<Point> Merged = Predicting.merged();
  Into.Merged.assign(Merged.begin(), Merged.end());
}

} // namespace stockade::solver
