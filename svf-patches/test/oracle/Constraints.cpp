#include "test/oracle/Constraints.h"

#include "SVFIR/SVFIR.h"
#include "WPA/Andersen.h"
#include "WPA/WPAStat.h"

using namespace SVF;

namespace stockade::oracle {

/// SVF expects its front end to have registered a type for pointers.
struct AnyPointer : SVFPointerType {
  AnyPointer() : SVFPointerType(0) { setSVFPtrType(this); }
};

static SVFIR *programWithoutModule() {
  std::array Words{"oracle", "-ptd=mutable", "-stat=false"};
  OptionBase::parseOptions(Words.size(), const_cast<char **>(Words.data()), "",
                           "");
  static AnyPointer TypeOfEveryNode;
  return SVFIR::getPAG();
}

/// It overrides nothing, and only reaches the members that SVF protects.
class Constraints::Solver final : public Andersen {
public:
  Solver() : Andersen(programWithoutModule(), PTATY::Andersen_WPA, false) {
    stat = new AndersenStat(this);
    setGraph(consCG = new ConstraintGraph(pag));
  }

  using Andersen::addCopyEdge;
  using Andersen::addPts;
  using Andersen::pushIntoWorklist;
  using Andersen::solveWorklist;
};

Constraints::Constraints() : Svf(std::make_unique<Solver>()) {}
Constraints::~Constraints() = default;

Node Constraints::addNode() {
  NodeID Id = Svf->getPAG()->addDummyValNode();
  Svf->getConstraintGraph()->addConstraintNode(new ConstraintNode(Id), Id);
  return Id;
}

void Constraints::address(Node Pointee, Node To) {
  if (Svf->addPts(To, Pointee))
    Svf->pushIntoWorklist(To);
}

void Constraints::copy(Node From, Node To) {
  if (Svf->addCopyEdge(From, To))
    Svf->pushIntoWorklist(From);
}

void Constraints::load(Node Pointer, Node To) {
  Svf->getConstraintGraph()->addLoadCGEdge(Pointer, To);
  Svf->pushIntoWorklist(Pointer);
}

void Constraints::store(Node From, Node Pointer) {
  Svf->getConstraintGraph()->addStoreCGEdge(From, Pointer);
  Svf->pushIntoWorklist(Pointer);
}

void Constraints::solve() { Svf->solveWorklist(); }

std::vector<Node> Constraints::members(Node Of) {
  std::vector<Node> Members;
  for (NodeID Each : Svf->getPts(Of))
    Members.push_back(Each);
  return Members;
}

} // namespace stockade::oracle
