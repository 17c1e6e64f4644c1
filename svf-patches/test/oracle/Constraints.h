// The four kinds of constraint of Andersen's analysis, solved by SVF with its
// own graph, sets, worklist and rules.

#ifndef STOCKADE_TEST_ORACLE_CONSTRAINTS_H
#define STOCKADE_TEST_ORACLE_CONSTRAINTS_H

#include <cstdint>
#include <memory>
#include <vector>

namespace stockade::oracle {

/// A set of nodes. A node that is in a set is also what that pointer points to.
using Node = uint32_t;

class Constraints {
public:
  Constraints();
  ~Constraints();

  Node addNode();
  /// To = &Pointee
  void address(Node Pointee, Node To);
  /// To = From
  void copy(Node From, Node To);
  /// To = *Pointer
  void load(Node Pointer, Node To);
  /// *Pointer = From
  void store(Node From, Node Pointer);

  /// More constraints may be added afterwards.
  void solve();
  std::vector<Node> members(Node Of);

private:
  class Solver;
  std::unique_ptr<Solver> Svf;
};

} // namespace stockade::oracle

#endif
