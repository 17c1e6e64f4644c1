// Objects, the locations in them that pointers name, and the words that hold
// pointers. An object that the analysis gives up on is merged into one blob.

#ifndef STOCKADE_SOLVER_MEMORY_H
#define STOCKADE_SOLVER_MEMORY_H

#include "flow/Verdict.h"
#include "solver/Graph.h"

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

namespace stockade::solver {

using ObjectId = uint32_t;

/// In a set, says that the pointer is untrusted. It points to nothing.
inline constexpr Element Untrusted = 0;
/// In a set, says that the pointer is suspect. It points to nothing.
inline constexpr Element Suspect = 1;
/// Stands for every merged object. Only the two above come before it.
inline constexpr Element Blob = 2;

/// What a value holds. Most are known to be one location and need no node.
struct Pointers {
  enum class Form : uint8_t { None, One, Many };
  Form Has = Form::None;
  /// An element for One, a node for Many.
  uint32_t Id = 0;

  static Pointers one(Element Member) { return {Form::One, Member}; }
  static Pointers many(Node Set) { return {Form::Many, Set}; }
  auto operator<=>(const Pointers &) const = default;
  bool isNone() const { return Has == Form::None; }
  bool isOne() const { return Has == Form::One; }
  bool isMany() const { return Has == Form::Many; }
};

/// `Offset` plus any multiple of `Stride`.
struct Position {
  int64_t Offset = 0;
  uint64_t Stride = 0;

  Position operator+(Position Other) const;
  auto operator<=>(const Position &) const = default;
};

enum class ObjectKind : uint8_t { Variable, Constant, Function };

/// The objects that are counted together against a limit: the user's own
/// variables, the other variables, and constants such as vtables and methods.
enum Group : uint8_t { Own, Others, Constants, GroupCount };
/// For each group, the most objects that a set may hold before they are merged.
using SetLimit = std::array<uint32_t, GroupCount>;
inline constexpr uint32_t NoLimit = UINT32_MAX;

class Memory {
public:
  struct Hooks {
    /// A function's address was merged into the blob.
    std::function<void(ObjectId)> FunctionMerged;
    std::function<SetLimit(const Graph::Crowd &)> Limit;
    std::function<void(uint64_t)> Progress;
  };

  Memory(Hooks Callbacks, const Tuning &Tuned);

  /// Says whose operations follow, in case they make objects merge.
  void enter(uint32_t Function) { Sets.enter(Function); }
  Graph &graph() { return Sets; }

  /// \p Size is 0 if it is unknown or may change.
  ObjectId addObject(ObjectKind Kind, uint64_t Size);
  /// Says that a constant has its initial value, and ignores later writes.
  void seal(ObjectId Id) { Objects[Id].IsSealed = true; }
  /// A crowd of other objects does not merge this one. No crowd does if it is
  /// not a variable.
  void favour(ObjectId Id) { Objects[Id].IsOwn = true; }
  Element addressOf(ObjectId Id) { return locate(Id, {}); }
  ObjectId objectOf(Element Location) const { return Locations[Location].In; }
  Position positionOf(Element Location) const { return Locations[Location].At; }
  /// The element that has taken the place of \p Member, or itself.
  Element representative(Element Member) const {
    return Representatives[Member];
  }
  ObjectKind kindOf(ObjectId Id) const { return Objects[Id].Kind; }
  size_t objectCount() const { return Objects.size(); }

  void flow(Pointers From, Node To);
  void forEach(Pointers Of, Graph::Watcher Visit);
  std::vector<Element> members(Pointers Of);
  bool has(Pointers Set, Element Member);

  void shift(Pointers From, const flow::Statement &Step, Node To);
  Pointers shift(Pointers From, const flow::Statement &Step);
  Pointers load(Pointers Base, Position At, uint64_t Size);
  void store(Pointers Base, Position At, uint64_t Size, Pointers Stored);
  /// A \p Size of 0 copies up to the end of the object.
  void move(Pointers To, Pointers From, uint64_t Size);

  // Parts.cpp
  /// Pointers to the \p Size bytes at \p Whole, as objects of their own.
  Pointers lend(Pointers Whole, uint64_t Size);
  /// For each object that lies in others, or stands for them, those others.
  std::map<ObjectId, Node> StoodFor;

  /// Merges the objects of \p Leaving, and all that they reach, into the blob.
  void merge(Pointers Leaving, flow::Cause Why, flow::Point Where);
  /// What a load from the blob gives.
  Node blobContents() const { return BlobContents; }

  struct Merger {
    flow::Cause Why = flow::Cause::None;
    flow::Point Where;
  };
  Merger mergerOf(ObjectId Id) const { return Objects[Id].Merged; }
  bool isMerged(ObjectId Id) const {
    return Objects[Id].Merged.Why != flow::Cause::None;
  }
  /// Whether \p Member points to the blob or to an object in it.
  bool leadsToBlob(Element Member) const {
    return Member == Blob || (Member > Blob && isMerged(objectOf(Member)));
  }
  /// The nodes that hold what is stored in the object, other than by a copy of
  /// bytes. Text that was copied from the blob would seem to point into it.
  std::vector<Node> contentsOf(ObjectId Id) const;

  // Suspicion.cpp
  void suspect(Node Set);
  /// From now on `Suspect` spreads, and no set is too large.
  void startSuspecting();
  bool isSuspecting() const { return IsSuspecting; }
  /// These make all that is loaded from there suspect, and return whether that
  /// is news.
  bool suspectContents(ObjectId Id);
  bool suspectBlobContents();
  bool hasSuspectContents(ObjectId Id) const {
    return Objects[Id].HasSuspectContents;
  }

private:
  struct Location {
    ObjectId In = 0;
    Position At;
    /// The location that this one was first reached from, and by which step.
    Element Parent = Untrusted;
    const flow::Statement *Step = nullptr;
  };

  /// One word, or with a stride every word in that progression. A single word
  /// needs one node. A progression needs two, or reading it would carry
  /// pointers from each of its words to all the others.
  struct Cell {
    Node Written = 0, Read = 0;
    bool IsWritten = false;
  };

  /// A standing order to copy from an object.
  struct Transfer {
    Position From;
    Element To;
    uint64_t Size;
  };

  /// One word that an order has to copy.
  struct WordCopy {
    Transfer Order;
    Position Word;
    Node Held;
  };

  struct Object {
    ObjectKind Kind;
    uint64_t Size;
    bool IsSealed = false;
    bool IsOwn = false;
    bool HasSuspectContents = false;
    /// Set once the object's fields are no longer told apart, or it is merged.
    std::optional<Element> Anywhere = std::nullopt;
    std::vector<uint64_t> Strides = {};
    Merger Merged = {};
    std::map<Position, Element> Locations = {};
    std::map<Position, Cell> Cells = {};
    std::vector<Position> Progressions = {};
    std::vector<Transfer> Transfers = {};
  };

  /// Lets \p By stand for each location of the object, also for later ones.
  void replace(Object &Replaced, Element By);
  /// Equal operations on one set share their node.
  using Operation = std::tuple<flow::Op, Pointers, Position, uint64_t>;
  /// Also says whether the node is new.
  std::pair<Node, bool> nodeFor(const Operation &Key);

  bool isBlob(Element Member) const { return representative(Member) == Blob; }
  bool isFollowable(Element Member) const;
  Element locate(ObjectId In, Position At);
  bool isConfused(ObjectId Id, uint64_t NewStride);
  std::optional<Element> shifted(Element From, const flow::Statement &Step);
  void follow(Pointers Base, Graph::Watcher Visit);

  std::vector<Position> wordsOf(Element Base, Position At, uint64_t Size) const;
  Cell &cell(ObjectId In, Position Word);
  void read(Element Base, Position At, uint64_t Size, Node To);
  void write(Element Base, Position At, uint64_t Size, Pointers Stored);
  void transfer(Element To, Element From, uint64_t Size);
  void finishTransfers();
  void copyWord(const WordCopy &Next);
  void suspectCopy(const Transfer &Order);

  Element partAt(Element Start, uint64_t Size);

  /// Nothing for a member that no limit counts.
  std::optional<Group> groupOf(Element Member) const;
  Elements thin(Graph::Crowd &Crowding, Elements Members);
  /// Why the contents of a merged object are merged.
  Merger mergerOfContents(ObjectId Id) const;
  void mergeOne(Element Member, Merger Because);
  Node mergingNode(Merger Because);

  Hooks Callbacks;
  /// For each location, the one that has taken its place, or itself.
  Elements Representatives{Untrusted, Suspect, Blob};
  Graph Sets;
  std::deque<Object> Objects;
  std::vector<Location> Locations;

  Node BlobContents;
  std::map<Operation, Node> Operations;
  std::map<std::pair<Element, uint64_t>, Element> Parts;
  std::deque<WordCopy> PendingCopies;
  bool IsTransferring = false;
  bool IsSuspecting = false, IsBlobSuspect = false;
  /// What is to become suspect once that starts.
  std::vector<Node> SuspectSets;
  std::vector<Transfer> SuspectCopies;
  /// Nodes that merge whatever flows into them, for each reason to do so.
  std::map<std::tuple<flow::Cause, uint32_t, flow::Site>, Node> MergingNodes;
};

} // namespace stockade::solver

#endif
