// Memory for the oracle. A pointer is one byte of one object, and where a flow
// leaves a choice of bytes, the oracle takes a sample.

#ifndef STOCKADE_TEST_ORACLE_ADDRESSES_H
#define STOCKADE_TEST_ORACLE_ADDRESSES_H

#include "flow/Flow.h"
#include "test/oracle/Constraints.h"

#include <deque>
#include <functional>
#include <map>
#include <set>

namespace stockade::oracle {

struct Object {
  enum class Form : uint8_t { Variable, Constant, Function, Outside, Mark };
  Form Is;
  std::string Name;
  /// The demand that it be unsafe, if a verdict can say so.
  std::string WhenUnsafe = {};
  int64_t Size = 0;
  /// Which function it is.
  uint32_t Number = 0;
};

struct Address {
  const Object *In;
  int64_t Offset;

  auto operator<=>(const Address &) const = default;
};

class Addresses : public Constraints {
public:
  /// How much of an object of unknown size is looked at.
  static constexpr int64_t SampledSize = 64;

  Node addObject(Object New);
  Address at(Node Pointer) const { return Meanings.at(Pointer); }

  /// Calls \p Rule once for each member that \p Set has or will have.
  void forEach(Node Set, std::function<void(Node)> Rule);
  /// Lets SVF and those rules take turns until neither adds anything.
  void settle();

  /// Adds to \p To the pointers of \p From, moved as \p Step says.
  void shift(Node From, const flow::Statement &Step, Node To);
  /// A new set of the words that hold the bytes at \p Offset and \p Stride from
  /// the pointers of \p From, for SVF to load from or store to.
  Node words(Node From, int64_t Offset, uint64_t Stride, bool WithConstants);

private:
  Node nodeOf(Address Byte);

  struct Watch {
    Node Set;
    std::function<void(Node)> Rule;
    std::set<Node> Seen = {};
  };

  std::deque<Object> Objects;
  std::map<Address, Node> Nodes;
  std::map<Node, Address> Meanings;
  std::deque<Watch> Watches;
};

} // namespace stockade::oracle

#endif
