// The constraint graph. It propagates differences in waves, and SVF collapses
// its cycles. The rest of the solver says what an element means by watching
// nodes.

#ifndef STOCKADE_SOLVER_GRAPH_H
#define STOCKADE_SOLVER_GRAPH_H

#include "solver/Set.h"
#include "solver/Tuning.h"

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace stockade::solver {

using Node = uint32_t;

class Graph {
public:
  using Watcher = std::function<void(Element)>;

  struct Hooks {
    /// For each element, the one that takes its place from now on.
    const Elements &Representatives;
    /// The limit for the nodes of this owner.
    std::function<unsigned(uint32_t)> Limit;
    /// Called with all that a limited node holds and its limit, once it holds
    /// more. Returns whether the node is to count as overfull for good.
    std::function<bool(const std::vector<Element> &, unsigned)> Overflow;
    /// Called with each element that reaches an overfull node, and its owner.
    std::function<void(Element, uint32_t)> Spill;
    /// Called now and then with the steps taken so far.
    std::function<void(uint64_t)> Progress;
  };

  Graph(Hooks Callbacks, const Tuning &Tuned);
  ~Graph();

  Node addNode();
  /// A node that has edges in one direction only, and so is in no cycle. It may
  /// have very many.
  Node addHub();
  void insert(Node Into, Element Member);
  /// Makes \p To include \p From.
  void connect(Node From, Node To);
  /// Calls \p Notify once for each element that \p Watched has or will have.
  void watch(Node Watched, Watcher Notify);
  /// Subjects \p Limited to its owner's limit on the size of a set.
  void limit(Node Limited, uint32_t Owner);

  /// Propagates until nothing changes.
  void solve();
  std::vector<Element> members(Node Of);
  bool has(Node Set, Element Member);
  size_t count(Node Of);
  uint64_t steps() const;
  /// How many nodes were merged into another of their cycle.
  size_t collapsed() const;

private:
  class Solver;
  std::unique_ptr<Solver> Svf;
};

} // namespace stockade::solver

#endif
