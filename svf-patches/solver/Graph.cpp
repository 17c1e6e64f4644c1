#include "solver/Graph.h"

#include "SVFIR/SVFIR.h"
#include "WPA/Andersen.h"
#include "WPA/WPAStat.h"

#include <deque>
#include <unordered_set>

using namespace SVF;

namespace stockade::solver {
namespace {

/// The watchers of one node. They keep their own record of what they were told,
/// since SVF propagates a set anew when it merges a cycle.
struct Audience {
  PointsTo Told;
  /// Boxed, because a watcher may add another while it runs.
  std::vector<std::unique_ptr<Graph::Watcher>> Watchers;
};

struct NodeState {
  /// Most nodes never get an edge, and SVF's are large, so they come on demand.
  ConstraintNode *InGraph = nullptr;
  std::vector<std::unique_ptr<Audience>> Audiences;
  /// Edges are SVF's greatest cost and many sets stay empty, so a node's edges
  /// wait here for its first element.
  std::vector<Node> Dormant;
  /// Edges from or to a hub, which SVF's search for cycles need not see.
  std::vector<Node> Spokes;
  uint32_t Owner = 0;
  bool IsHub = false;
  bool IsLimited = false;
  bool IsOverfull = false;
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
  explicit Solver(Hooks Callbacks)
      : AndersenWaveDiff(emptyProgram(), PTATY::AndersenWaveDiff_WPA, false),
        Callbacks(std::move(Callbacks)) {
    consCG = new ConstraintGraph(pag);
    setGraph(consCG);
    stat = new AndersenStat(this);
  }

  NodeID addNode(bool IsHub) {
    Nodes.emplace_back().IsHub = IsHub;
    Leaders.push_back(Leaders.size());
    return Leaders.back();
  }

  /// The same as SVF's own answer, without its hash table.
  NodeID sccRepNode(NodeID Id) const override {
    while (Leaders[Id] != Id)
      Id = Leaders[Id] = Leaders[Leaders[Id]];
    return Id;
  }

  void insert(NodeID Into, Element Member) {
    ++Steps;
    if (addPts(sccRepNode(Into), Member))
      pushIntoWorklist(Into);
  }

  void connect(NodeID From, NodeID To) {
    ++Steps;
    From = sccRepNode(From);
    To = sccRepNode(To);
    if (From == To)
      return;
    if (getPts(From).empty())
      return Nodes[From].Dormant.push_back(To);
    if (!Edges.insert(uint64_t{From} << 32 | To).second)
      return;
    if (Nodes[From].IsHub || Nodes[To].IsHub) {
      Nodes[From].Spokes.push_back(To);
    } else {
      addToGraph(From);
      addToGraph(To);
      consCG->addCopyCGEdge(From, To);
    }
    if (unionPts(To, From))
      pushIntoWorklist(To);
  }

  void watch(NodeID Watched, Watcher Notify) {
    Watched = sccRepNode(Watched);
    auto &Audiences = Nodes[Watched].Audiences;
    if (Audiences.empty()) {
      Audiences.push_back(std::make_unique<Audience>());
      Unaware.push_back(Watched);
    }
    Audience &Joined = *Audiences.front();
    const Watcher &Added = *Joined.Watchers.emplace_back(
        std::make_unique<Watcher>(std::move(Notify)));
    for (Element Member : representatives(Joined.Told)) {
      ++Steps;
      Added(Member);
    }
  }

  void limit(NodeID Limited, uint32_t Owner) {
    Limited = sccRepNode(Limited);
    Nodes[Limited].Owner = Owner;
    if (!std::exchange(Nodes[Limited].IsLimited, true))
      enforceLimit(Limited, getPts(Limited));
  }

  /// SVF's own loop looks for cycles in the whole graph after every wave, and
  /// our graph grows for hundreds of waves. Look when enough work has been done
  /// to pay for it.
  void solveWorklist() override {
    while (!isWorklistEmpty() || !Unaware.empty()) {
      if (Unaware.empty()) {
        processNode(popFromWorklist());
      } else {
        NodeID Next = sccRepNode(Unaware.front());
        Unaware.pop_front();
        tell(Next, representatives(getPts(Next)));
      }
      if (Steps >= NextCycleSearch) {
        SCCDetect();
        NextCycleSearch = 2 * Steps + StepsPerNodeSearched * Nodes.size();
      }
      Callbacks.Progress(Steps);
    }
  }

  void processNode(NodeID Id) override {
    computeDiffPts(Id);
    PointsTo Arrived = getDiffPts(Id);
    if (Arrived.empty())
      return;
    if (Nodes[Id].IsLimited)
      enforceLimit(Id, Arrived);
    Arrived = representatives(Arrived);
    auto Send = [&](NodeID To) {
      ++Steps;
      if (unionPts(To, Arrived))
        pushIntoWorklist(To);
    };
    if (ConstraintNode *InGraph = Nodes[Id].InGraph)
      for (ConstraintEdge *Edge : InGraph->getCopyOutEdges())
        Send(Edge->getDstID());
    std::ranges::for_each(Nodes[Id].Spokes, Send);
    for (NodeID To : std::exchange(Nodes[Id].Dormant, {}))
      connect(Id, To);
    tell(Id, Arrived);
  }

  uint64_t Steps = 0;

private:
  static constexpr uint64_t StepsPerNodeSearched = 8;

  bool mergeSrcToTgt(NodeID From, NodeID Into) override {
    if (From == Into)
      return false;
    NodeState Merged = std::exchange(Nodes[From], {});
    NodeState &Kept = Nodes[Into];
    std::ranges::move(Merged.Audiences, std::back_inserter(Kept.Audiences));
    std::ranges::copy(Merged.Dormant, std::back_inserter(Kept.Dormant));
    std::ranges::copy(Merged.Spokes, std::back_inserter(Kept.Spokes));
    Kept.Owner = std::max(Kept.Owner, Merged.Owner);
    Kept.IsLimited |= Merged.IsLimited;
    Kept.IsOverfull |= Merged.IsOverfull;
    bool HasWeight = Andersen::mergeSrcToTgt(From, Into);
    Leaders[From] = Into;
    pushIntoWorklist(Into);
    return HasWeight;
  }

  void addToGraph(NodeID Id) {
    if (!Nodes[Id].InGraph) {
      Nodes[Id].InGraph = new ConstraintNode(Id);
      consCG->addConstraintNode(Nodes[Id].InGraph, Id);
    }
  }

  PointsTo representatives(const PointsTo &Members) {
    PointsTo Result;
    for (Element Member : Members)
      Result.set(Callbacks.Representative(Member));
    return Result;
  }

  void enforceLimit(NodeID Id, const PointsTo &Arrived) {
    unsigned Limit = Callbacks.Limit(Nodes[Id].Owner);
    std::vector<Element> Members;
    const PointsTo &Judged = Nodes[Id].IsOverfull ? Arrived : getPts(Id);
    if (!Nodes[Id].IsOverfull && Judged.count() <= Limit)
      return;
    for (Element Member : Judged)
      Members.push_back(Member);
    if (Nodes[Id].IsOverfull || Callbacks.Overflow(Members, Limit)) {
      Nodes[Id].IsOverfull = true;
      for (Element Member : Members)
        Callbacks.Spill(Member, Nodes[Id].Owner);
    }
  }

  void tell(NodeID Id, const PointsTo &Members) {
    // A watcher may add nodes and watchers. Those that it adds here are told by
    // watch(), so each audience's record is brought up to date first.
    for (size_t Index = 0; Index < Nodes[Id].Audiences.size(); ++Index) {
      Audience &Listening = *Nodes[Id].Audiences[Index];
      PointsTo News = Members;
      News -= Listening.Told;
      Listening.Told |= News;
      size_t Present = Listening.Watchers.size();
      for (Element Member : News) {
        Steps += Present;
        for (size_t Each = 0; Each < Present; ++Each)
          (*Listening.Watchers[Each])(Member);
      }
    }
  }

  Hooks Callbacks;
  std::deque<NodeState> Nodes;
  mutable std::vector<NodeID> Leaders;
  /// Finds a repeated edge sooner than SVF's ordered set does.
  std::unordered_set<uint64_t> Edges;
  /// Nodes whose first watcher has not heard of the elements already there.
  std::deque<NodeID> Unaware;
  uint64_t NextCycleSearch = 500'000;
};

Graph::Graph(Hooks Callbacks)
    : Svf(std::make_unique<Solver>(std::move(Callbacks))) {}
Graph::~Graph() = default;

Node Graph::addNode() { return Svf->addNode(false); }
Node Graph::addHub() { return Svf->addNode(true); }
void Graph::insert(Node Into, Element Member) { Svf->insert(Into, Member); }
void Graph::connect(Node From, Node To) { Svf->connect(From, To); }
void Graph::watch(Node Watched, Watcher Notify) {
  Svf->watch(Watched, std::move(Notify));
}
void Graph::limit(Node Limited, uint32_t Owner) { Svf->limit(Limited, Owner); }
void Graph::solve() { Svf->solveWorklist(); }
uint64_t Graph::steps() const { return Svf->Steps; }

size_t Graph::count(Node Of) { return Svf->getPts(Of).count(); }

std::vector<Element> Graph::members(Node Of) {
  std::vector<Element> Members;
  for (Element Member : Svf->getPts(Of))
    Members.push_back(Member);
  return Members;
}

} // namespace stockade::solver
