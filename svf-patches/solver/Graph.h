// The constraint graph. It propagates differences in waves, and SVF collapses
// its cycles. The rest of the solver says what an element means by watching
// nodes.

#ifndef STOCKADE_SOLVER_GRAPH_H
#define STOCKADE_SOLVER_GRAPH_H

#include "solver/Set.h"
#include "solver/Tuning.h"

#include <bitset>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace stockade::solver {

using Node = uint32_t;

class Graph {
public:
  using Watcher = std::function<void(Element)>;

  /// What the graph keeps with each node for whoever limits its size.
  struct Crowd {
    /// The function whose statement made the node, or follows it.
    uint32_t Owner = 0;
    /// Loads or stores go through its members.
    bool IsFollowed = false;
    /// The limits that it has outgrown.
    std::bitset<8> Sheds;
    /// It cannot outgrow one with this many members or fewer.
    uint32_t Room = 0;
  };

  struct Hooks {
    /// For each element, the one that takes its place from now on.
    const Elements &Representatives;
    /// Called with all that a node holds, once it has run out of room. Returns
    /// what it is to hold instead.
    std::function<Elements(Crowd &, Elements)> Thin;
    /// Called now and then with the steps taken so far.
    std::function<void(uint64_t)> Progress;
  };

  Graph(Hooks Callbacks, const Tuning &Tuned);
  ~Graph();

  /// Says who owns the nodes that are made from now on.
  void enter(uint32_t Owner);
  uint32_t owner() const;
  Node addNode();
  /// A node that has edges in one direction only, and so is in no cycle. It may
  /// have very many.
  Node addHub();
  void insert(Node Into, Element Member);
  /// Makes \p To include \p From.
  void connect(Node From, Node To);
  /// Calls \p Notify once for each element that \p Watched has or will have.
  void watch(Node Watched, Watcher Notify);
  /// Says that the present owner loads or stores through \p Pointer.
  void follow(Node Pointer);
  /// Has each node's room worked out anew when it next grows.
  void forgetRoom();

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
