#include "solver/Graph.h"

#include "SVFIR/SVFIR.h"
#include "WPA/Andersen.h"
#include "WPA/WPAStat.h"

#include <deque>
#include <optional>
#include <ranges>

using namespace SVF;

namespace stockade::solver {
namespace {

/// The watchers of one node. They keep their own record of what they were told,
/// since a set is propagated anew when a cycle is merged.
struct WatcherGroup {
  Set Told;
  /// Boxed, because a watcher may add another while it runs.
  std::vector<std::unique_ptr<Graph::Watcher>> Watchers;
};

struct NodeState {
  Set Held;
  /// The members that have not been passed on yet.
  Elements Arrived;
  std::vector<Node> Successors;
  std::vector<std::unique_ptr<WatcherGroup>> WatcherGroups;
  Graph::Crowd Crowding;
  /// How often it has passed members on since the last search for cycles.
  uint32_t Turns = 0;
  bool IsHub = false;
};

SVFIR *emptyProgram() {
  // A field limit of zero also spares SVF its reverse points-to sets.
  std::array Arguments{"solver", "-stat=false", "-field-limit=0",
                       "-ptd=mutable"};
  OptionBase::parseOptions(Arguments.size(),
                           const_cast<char **>(Arguments.data()), "", "");
  return SVFIR::getPAG();
}

} // namespace

class Graph::Solver final : public AndersenWaveDiff {
public:
  Solver(Hooks Callbacks, const Tuning &Tuned)
      : AndersenWaveDiff(emptyProgram(), PTATY::AndersenWaveDiff_WPA, false),
        Callbacks(std::move(Callbacks)), Tuned(Tuned) {
    consCG = new ConstraintGraph(pag);
    setGraph(consCG);
    stat = new AndersenStat(this);
  }

  NodeID addNode(bool IsHub) {
    NodeState &New = Nodes.emplace_back();
    New.IsHub = IsHub;
    New.Crowding.Owner = Owner;
    Leaders.push_back(Leaders.size());
    return Leaders.back();
  }

  /// The same as SVF's own answer, without its hash table.
  NodeID sccRepNode(NodeID Id) const override {
    while (Leaders[Id] != Id)
      Id = Leaders[Id] = Leaders[Leaders[Id]];
    return Id;
  }

  const Elements &members(NodeID Of) const {
    return Nodes[sccRepNode(Of)].Held.members();
  }

  void send(const auto &Sorted, NodeID To) {
    Steps += 1 + Sorted.size() / MembersPerStep;
    To = sccRepNode(To);
    NodeState &Into = Nodes[To];
    bool WasIdle = Into.Arrived.empty();
    Into.Held.add(Sorted, Into.Arrived);
    if (WasIdle && !Into.Arrived.empty())
      pushIntoWorklist(To);
  }

  void connect(NodeID From, NodeID To) {
    From = sccRepNode(From);
    To = sccRepNode(To);
    if (From == To)
      return;
    std::vector<NodeID> &Successors = Nodes[From].Successors;
    // Dropping repeats in bulk is cheaper than looking each edge up.
    if (Successors.size() == Successors.capacity()) {
      tidySuccessors(From);
      Successors.reserve(2 * Successors.size());
    }
    Successors.push_back(To);
    if (!members(From).empty())
      send(representatives(members(From)), To);
  }

  void watch(NodeID Watched, Watcher Notify) {
    Watched = sccRepNode(Watched);
    auto &WatcherGroups = Nodes[Watched].WatcherGroups;
    if (WatcherGroups.empty()) {
      WatcherGroups.push_back(std::make_unique<WatcherGroup>());
      NewlyWatched.push_back(Watched);
    }
    WatcherGroup &Joined = *WatcherGroups.front();
    const Watcher &Added = *Joined.Watchers.emplace_back(
        std::make_unique<Watcher>(std::move(Notify)));
    for (Element Member : representatives(Joined.Told.members())) {
      ++Steps;
      Added(Member);
    }
  }

  void follow(NodeID Pointer) {
    Pointer = sccRepNode(Pointer);
    Crowd &Crowding = Nodes[Pointer].Crowding;
    Crowding.Owner = Owner;
    if (!std::exchange(Crowding.IsFollowed, true))
      thin(Pointer);
  }

  void forgetRoom() {
    for (NodeState &Each : Nodes)
      Each.Crowding.Room = 0;
  }

  /// SVF's own loop looks for cycles in the whole graph after every wave, and
  /// our graph grows for hundreds of waves. Look once at the start, and then
  /// when enough work has been done to pay for it.
  void solveWorklist() override {
    if (!std::exchange(HasStarted, true))
      collapseInitialCycles();
    for (;;) {
      if (!NewlyWatched.empty()) {
        NodeID Next = sccRepNode(NewlyWatched.front());
        NewlyWatched.pop_front();
        tell(Next, representatives(members(Next)));
      } else if (std::optional<NodeID> Next = takeNext()) {
        processNode(*Next);
      } else {
        return;
      }
      if (Steps >= NextCycleSearch) {
        collapseBusyCycles();
        NextCycleSearch = Steps + Steps / 8 + Tuned.StepsBetweenSearches;
      }
      Callbacks.Progress(Steps);
    }
  }

  void processNode(NodeID Id) override {
    const NodeState &Due = Nodes[Id];
    // A set that leads nowhere costs nothing, whatever its size.
    if (members(Id).size() > Due.Crowding.Room && !Due.Arrived.empty() &&
        !(Due.Successors.empty() && Due.WatcherGroups.empty()))
      thin(Id);
    Elements Arrived = representatives(std::exchange(Nodes[Id].Arrived, {}));
    if (Arrived.empty())
      return;
    ++Nodes[Id].Turns;
    const std::vector<NodeID> &Successors = Nodes[Id].Successors;
    for (size_t Index = 0; Index < Successors.size(); ++Index) {
      prefetch(std::span(Successors).subspan(Index));
      send(Arrived, Successors[Index]);
    }
    tell(Id, Arrived);
  }

  uint64_t Steps = 0;
  size_t Collapsed = 0;
  uint32_t Owner = 0;

private:
  static constexpr size_t MembersPerStep = 64;

  /// Most of the solver's time is spent waiting for memory. Ask early for the
  /// nodes that are due soon, and for the sets of those that are due sooner.
  /// Unless this is inlined, GCC drops it for having no effect.
  [[gnu::always_inline]] void prefetch(auto Due) const {
    constexpr size_t Distance = 4;
    if (Due.size() > 2 * Distance)
      __builtin_prefetch(&Nodes[Leaders[Due[2 * Distance]]]);
    if (Due.size() > Distance) {
      const NodeState &Soon = Nodes[Leaders[Due[Distance]]];
      const Elements &Held = Soon.Held.members();
      __builtin_prefetch(Held.data());
      __builtin_prefetch(Held.data() + Held.size() / 2);
      __builtin_prefetch(Soon.Arrived.data());
      __builtin_prefetch(Soon.Successors.data());
    }
  }

  /// Hubs go first: what reaches one is merged, and need not travel further.
  void pushIntoWorklist(NodeID Id) override {
    (Nodes[Id].IsHub ? Hubs : NextWave).push_back(Id);
  }

  /// Nodes are made roughly in the order of the flow, so a wave follows that.
  std::optional<NodeID> takeNext() {
    if (Hubs.empty() && Wave.empty()) {
      Wave.swap(NextWave);
      std::ranges::sort(Wave, std::greater{});
    }
    std::vector<NodeID> &Queue = Hubs.empty() ? Wave : Hubs;
    if (Queue.empty())
      return std::nullopt;
    prefetch(std::views::reverse(Queue));
    NodeID Next = Queue.back();
    Queue.pop_back();
    return sccRepNode(Next);
  }

  /// Has SVF find and merge the cycles among the nodes that are \p Chosen.
  /// Adding an edge to its graph takes as long as hundreds of steps, so it
  /// gets no others.
  void collapseCycles(const std::vector<bool> &Chosen) {
    for (NodeID From = 0; From < Nodes.size(); ++From) {
      if (!Chosen[From])
        continue;
      tidySuccessors(From);
      for (NodeID To : Nodes[From].Successors) {
        if (Chosen[To]) {
          addToGraph(From);
          addToGraph(To);
          consCG->addCopyCGEdge(From, To);
        }
      }
    }
    SCCDetect();
  }

  void collapseBusyCycles() {
    std::vector<bool> IsBusy;
    for (NodeState &Each : Nodes)
      IsBusy.push_back(std::exchange(Each.Turns, 0) >= Tuned.TurnsOfBusyNode &&
                       !Each.IsHub);
    collapseCycles(IsBusy);
  }

  /// A node that no edge enters, or that none leaves, is in no cycle. Dropping
  /// the edges of such nodes, for as long as that pays, spares SVF most of
  /// them.
  void collapseInitialCycles() {
    constexpr size_t EdgesPerDrop = 64;
    std::vector<std::pair<NodeID, NodeID>> Edges;
    for (NodeID From = 0; From < Nodes.size(); ++From)
      if (!Nodes[From].IsHub)
        for (NodeID To : Nodes[From].Successors)
          Edges.emplace_back(From, To);
    std::vector<bool> IsInner;
    for (size_t Dropped = SIZE_MAX; Dropped > Edges.size() / EdgesPerDrop;) {
      std::vector<bool> IsEntered(Nodes.size());
      IsInner.assign(Nodes.size(), false);
      for (auto [From, To] : Edges)
        IsEntered[To] = true;
      for (auto [From, To] : Edges)
        IsInner[From] = IsEntered[From];
      Dropped = std::erase_if(Edges, [&](auto Edge) {
        return !IsInner[Edge.first] || !IsInner[Edge.second];
      });
    }
    collapseCycles(IsInner);
  }

  bool mergeSrcToTgt(NodeID From, NodeID Into) override {
    if (From == Into)
      return false;
    NodeState Merged = std::exchange(Nodes[From], {});
    NodeState &Kept = Nodes[Into];
    std::ranges::move(Merged.WatcherGroups,
                      std::back_inserter(Kept.WatcherGroups));
    std::ranges::copy(Merged.Successors, std::back_inserter(Kept.Successors));
    Crowd &Crowding = Kept.Crowding;
    Crowding.Owner = std::max(Crowding.Owner, Merged.Crowding.Owner);
    Crowding.IsFollowed |= Merged.Crowding.IsFollowed;
    Crowding.Sheds |= Merged.Crowding.Sheds;
    Crowding.Room = 0;
    Kept.Held.add(Merged.Held.members(), Kept.Arrived);
    Kept.Arrived = Kept.Held.members();
    bool HasWeight = Andersen::mergeSrcToTgt(From, Into);
    Leaders[From] = Into;
    ++Collapsed;
    pushIntoWorklist(Into);
    return HasWeight;
  }

  void addToGraph(NodeID Id) {
    if (!consCG->hasGNode(Id))
      consCG->addConstraintNode(new ConstraintNode(Id), Id);
  }

  void tidySuccessors(NodeID Of) {
    std::vector<NodeID> &Successors = Nodes[Of].Successors;
    for (NodeID &To : Successors)
      To = sccRepNode(To);
    std::erase(Successors, Of);
    sortUniquely(Successors);
  }

  Elements representatives(Elements Members) const {
    // Few are replaced, and by fewer, so the rest is spared a sort.
    Elements Substitutes;
    std::erase_if(Members, [&](Element Member) {
      Element Substitute = Callbacks.Representatives[Member];
      if (Substitute != Member &&
          (Substitutes.empty() || Substitutes.back() != Substitute))
        Substitutes.push_back(Substitute);
      return Substitute != Member;
    });
    sortUniquely(Members);
    for (Element Substitute : Substitutes)
      if (auto Place = std::ranges::lower_bound(Members, Substitute);
          Place == Members.end() || *Place != Substitute)
        Members.insert(Place, Substitute);
    return Members;
  }

  void thin(NodeID Id) {
    if (Nodes[Id].IsHub)
      return;
    // Copies, since merging an object may add to this set and move the nodes.
    Crowd Crowding = Nodes[Id].Crowding;
    const Elements Before = members(Id);
    Steps += Before.size() / MembersPerStep;
    const Elements After = Callbacks.Thin(Crowding, Before);
    NodeState &Thinned = Nodes[Id];
    Thinned.Crowding = Crowding;
    if (After == Before)
      return;
    Elements Shed;
    std::ranges::set_difference(Before, After, std::back_inserter(Shed));
    Thinned.Held.remove(Shed);
    std::erase_if(Thinned.Arrived, [&](Element Member) {
      return std::ranges::binary_search(Shed, Member);
    });
    send(After, Id);
  }

  void tell(NodeID Id, const Elements &Members) {
    // A watcher may add nodes and watchers. Those that it adds here are told by
    // watch(), so each group's record is brought up to date first.
    for (size_t Index = 0; Index < Nodes[Id].WatcherGroups.size(); ++Index) {
      WatcherGroup &Listening = *Nodes[Id].WatcherGroups[Index];
      Elements News;
      Listening.Told.add(Members, News);
      size_t Present = Listening.Watchers.size();
      for (Element Member : News) {
        Steps += Present;
        for (size_t Each = 0; Each < Present; ++Each)
          (*Listening.Watchers[Each])(Member);
      }
    }
  }

  Hooks Callbacks;
  const Tuning &Tuned;
  std::vector<NodeState> Nodes;
  mutable std::vector<NodeID> Leaders;
  std::vector<NodeID> Hubs, Wave, NextWave;
  /// Nodes whose first watcher has not heard of the elements already there.
  std::deque<NodeID> NewlyWatched;
  bool HasStarted = false;
  uint64_t NextCycleSearch = Tuned.StepsBetweenSearches;
};

Graph::Graph(Hooks Callbacks, const Tuning &Tuned)
    : Svf(std::make_unique<Solver>(std::move(Callbacks), Tuned)) {}
Graph::~Graph() = default;

Node Graph::addNode() { return Svf->addNode(false); }
Node Graph::addHub() { return Svf->addNode(true); }
void Graph::insert(Node Into, Element Member) {
  Svf->send(std::array{Member}, Into);
}
void Graph::connect(Node From, Node To) { Svf->connect(From, To); }
void Graph::watch(Node Watched, Watcher Notify) {
  Svf->watch(Watched, std::move(Notify));
}
void Graph::enter(uint32_t Owner) { Svf->Owner = Owner; }
uint32_t Graph::owner() const { return Svf->Owner; }
void Graph::follow(Node Pointer) { Svf->follow(Pointer); }
void Graph::forgetRoom() { Svf->forgetRoom(); }
void Graph::solve() { Svf->solveWorklist(); }
uint64_t Graph::steps() const { return Svf->Steps; }
size_t Graph::collapsed() const { return Svf->Collapsed; }

bool Graph::has(Node Set, Element Member) {
  return std::ranges::binary_search(Svf->members(Set), Member);
}

size_t Graph::count(Node Of) { return Svf->members(Of).size(); }

Elements Graph::members(Node Of) { return Svf->members(Of); }

} // namespace stockade::solver
