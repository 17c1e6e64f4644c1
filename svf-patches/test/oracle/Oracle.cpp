// stockade-oracle FLOW: solves a flow with SVF's Andersen solver, and prints
// what any sound answer has to contain. It shares no code with our solver.
//
// Every call gets a copy of its callee, nothing is ever given up on, and what
// is too deep or too wide is left out. So the result is a lower bound, whatever
// thresholds our solver runs with. The lines are:
//
//   points FUNCTION:VALUE OBJECT OFFSET
//   merged OBJECT
//   unsafe GLOBAL
//   unsafe|checked|gated FUNCTION!SITE
//   calls FUNCTION!SITE FUNCTION

#include "flow/Text.h"
#include "test/oracle/Addresses.h"

#include <algorithm>
#include <iostream>
#include <utility>

using namespace stockade::flow;

namespace stockade::oracle {
namespace {

using Form = Object::Form;

constexpr unsigned DeepestCall = 5;
constexpr size_t MostFrames = 60;

/// One copy of a function.
struct Frame {
  uint32_t Function;
  unsigned Depth;
  std::vector<Node> Values;
};

class Oracle {
public:
  explicit Oracle(const NamedProgram &Input)
      : Whole(Input.Whole), Spell(Whole, Input.Chosen) {
    for (const Global &Each : Whole.Globals) {
      std::string Name = Spell.global(Globals.size());
      Globals.push_back(Sets.addObject(
          {Each.IsConstant ? Form::Constant : Form::Variable, Name,
           "unsafe " + Name, static_cast<int64_t>(Each.Size)}));
    }
    for (uint32_t Id = 0; Id < Whole.Functions.size(); ++Id)
      Functions.push_back(Sets.addObject({.Is = Form::Function,
                                          .Name = "&" + Spell.function(Id),
                                          .Number = Id}));
    Sets.address(Outside, Outside);
    Sets.forEach(Outside, [this](Node Member) { reachFromOutside(Member); });
  }

  std::set<std::string> run() {
    for (uint32_t Id = 0; Id < Whole.Functions.size(); ++Id)
      if (Id == 0 || Whole.Functions[Id].IsEntry)
        enter(Id, 0);
    for (size_t Next = 0; Next < Frames.size(); Sets.settle())
      for (; Next < Frames.size(); ++Next)
        for (const Statement &S : Whole.Functions[Frames[Next].Function].Body)
          translate(Frames[Next], S);
    for (const Frame &Each : Frames)
      demandSets(Each);
    for (Node Member : Sets.members(Unsafe))
      demand(Sets.at(Member).In->WhenUnsafe);
    return std::move(Demands);
  }

private:
  const Frame &enter(uint32_t Function, unsigned Depth) {
    Frames.push_back({Function, Depth, {}});
    for (uint32_t Left = Whole.Functions[Function].Values; Left; --Left)
      Frames.back().Values.push_back(Sets.addNode());
    return Frames.back();
  }

  Node node(const Frame &In, Value V) {
    return V == NoValue ? Sets.addNode() : In.Values[V];
  }

  std::string about(const char *Verb, const Frame &In, const Statement &S,
                    const std::string &Rest = "") const {
    return S.Where == NoSite
               ? ""
               : Verb + (" " + Spell.point({In.Function, S.Where})) + Rest;
  }

  void demand(const std::string &Line) {
    if (!Line.empty())
      Demands.insert(Line);
  }

  /// Runs \p Rule if \p Set turns out to be untrusted.
  void ifUntrusted(Node Set, const std::function<void()> &Rule) {
    Sets.forEach(Set, [this, Rule](Node Member) {
      if (Member == Untrusted)
        Rule();
    });
  }

  void translate(const Frame &In, const Statement &S) {
    Node Source = node(In, S.Source), Target = node(In, S.Target);
    switch (S.Kind) {
    case Op::Slot:
    case Op::Heap:
      return Sets.address(Sets.addObject({Form::Variable, nameOf(In, S.Target),
                                          about("unsafe", In, S),
                                          static_cast<int64_t>(S.Size)}),
                          Target);
    case Op::Global:
      return Sets.address(Globals[S.Index], Target);
    case Op::Function:
      return Sets.address(Functions[S.Index], Target);
    case Op::Shift:
    case Op::Copy:
      return Sets.shift(Source, S, Target);
    case Op::Load:
      for (int64_t Byte : bytesOf(S))
        Sets.load(Sets.words(Source, S.Offset + Byte, S.Stride, true), Target);
      return;
    case Op::Store:
      for (int64_t Byte : bytesOf(S))
        Sets.store(Target, Sets.words(Source, S.Offset + Byte, S.Stride,
                                      In.Function == 0));
      return;
    case Op::Move:
      for (int64_t Byte : bytesOf(S)) {
        Node Moved = Sets.addNode();
        Sets.load(Sets.words(Source, Byte, 0, true), Moved);
        Sets.store(Moved, Sets.words(Target, Byte, 0, false));
      }
      return;
    case Op::Lend:
    case Op::Suspect:
      return Sets.copy(Source, Target);
    case Op::Untrust:
      Sets.copy(Source, Target);
      return Sets.address(Untrusted, Target);
    case Op::Write:
      return ifUntrusted(Source, [this, &In, &S, Source] {
        demand(about("checked", In, S));
        Sets.copy(Source, Unsafe);
      });
    case Op::Escape:
      return Sets.copy(Source, Outside);
    case Op::Expose:
      return Sets.copy(Source, Exposed);
    case Op::External:
      return Sets.address(Outside, Target);
    case Op::Unknown:
      return Sets.copy(unknown(), Target);
    case Op::Rebuilt:
      return Sets.copy(Exposed, Target);
    case Op::Field:
      Sets.address(Globals[S.Index], Target);
      return ifUntrusted(Source,
                         [=, this] { Sets.address(Untrusted, Target); });
    case Op::StandIn:
      if (!Whole.Globals[S.Index].StandsForReading)
        Sets.forEach(Unsafe, [this, &S, Source](Node Member) {
          if (Sets.at(Member).In == Sets.at(Globals[S.Index]).In)
            Sets.copy(Source, Unsafe);
        });
      return;
    case Op::Index:
    case Op::Vouch:
    case Op::Protect:
      return;
    case Op::Call:
      return call(In, S, S.Index);
    case Op::Dispatch:
      return Sets.forEach(
          Source, [this, &In, &S](Node Callee) { dispatch(In, S, Callee); });
    }
  }

  /// The last byte of an access, and one in each word before it.
  static std::vector<int64_t> bytesOf(const Statement &S) {
    int64_t Size = S.Size || S.Kind != Op::Move ? static_cast<int64_t>(S.Size)
                                                : Addresses::SampledSize;
    std::vector<int64_t> Bytes;
    for (int64_t Byte = 0; Byte < Size; Byte += WordSize)
      Bytes.push_back(Byte);
    if (Size)
      Bytes.push_back(Size - 1);
    return Bytes;
  }

  void call(const Frame &From, const Statement &S, uint32_t Function) {
    if (From.Depth == DeepestCall || Frames.size() >= MostFrames)
      return;
    const flow::Function &Code = Whole.Functions[Function];
    const Frame &Callee = enter(Function, From.Depth + 1);
    for (size_t To = 0; To < Code.Parameters; ++To)
      for (size_t Given = 0; Given < S.Arguments.size(); ++Given)
        if (Given == To || S.How == Dispatch::Callback)
          Sets.copy(node(From, S.Arguments[Given]), Callee.Values[To]);
    if (S.How != Dispatch::Callback)
      for (size_t At = 0; At < Code.Results && At < S.Results.size(); ++At)
        Sets.copy(Callee.Values[Code.Parameters + At],
                  node(From, S.Results[At]));
  }

  void dispatch(const Frame &From, const Statement &S, Node Callee) {
    const Object &Target = *Sets.at(Callee).In;
    const Function &Code = Whole.Functions[Target.Number];
    if (S.How == Dispatch::Foreign &&
        (Callee == Outside || Callee == Untrusted || Code.IsForeign)) {
      demand(about("gated", From, S));
      for (Value Argument : S.Arguments)
        Sets.copy(node(From, Argument), Outside);
      Node Anything = unknown();
      for (Value Result : S.Results)
        Sets.copy(Anything, node(From, Result));
    } else if (Target.Is == Form::Function && fits(S, Code)) {
      // The verdict leaves out the merged functions that libc may call.
      if (S.How != Dispatch::Callback && !Code.IsForeign)
        demand(about("calls", From, S, " " + Spell.function(Target.Number)));
      call(From, S, Target.Number);
    }
  }

  /// Whether a correct run can make this call.
  static bool fits(const Statement &S, const Function &Code) {
    if (S.How == Dispatch::Callback)
      return Code.HasCAbi;
    bool IsVirtual = S.How == Dispatch::Virtual || S.How == Dispatch::Implied;
    return Code.Signature == S.Index && Code.Parameters == S.Arguments.size() &&
           (!IsVirtual || std::ranges::count(Code.TableOffsets, S.Offset));
  }

  Node unknown() {
    Sets.address(Untrusted, Outside);
    Sets.copy(Exposed, Outside);
    Sets.copy(Outside, Unsafe);
    return Outside;
  }

  /// Foreign code reads and writes all of an object, and calls a C function.
  void reachFromOutside(Node Member) {
    const Object &Reached = *Sets.at(Member).In;
    const Function &Code = Whole.Functions[Reached.Number];
    if (Member == Outside || Member == Untrusted ||
        !ReachedFromOutside.insert(&Reached).second)
      return;
    demand("merged " + Reached.Name);
    Node Only = Sets.addNode();
    Sets.address(Member, Only);
    for (int64_t Byte = 0; Byte < Reached.Size; Byte += WordSize) {
      int64_t Offset = Byte - Sets.at(Member).Offset;
      Sets.load(Sets.words(Only, Offset, 0, true), Outside);
      Sets.store(Outside, Sets.words(Only, Offset, 0, false));
    }
    if (Reached.Is != Form::Function || !Code.HasCAbi || Code.IsForeign)
      return;
    const Frame &Callee = enter(Reached.Number, 0);
    for (size_t At = 0; At < Code.Parameters; ++At)
      Sets.copy(unknown(), Callee.Values[At]);
    for (size_t At = 0; At < Code.Results; ++At)
      Sets.copy(Callee.Values[Code.Parameters + At], Outside);
  }

  std::string nameOf(const Frame &In, Value V) const {
    return Spell.function(In.Function) + ":" + Spell.value(In.Function, V);
  }

  void demandSets(const Frame &Of) {
    const Function &Code = Whole.Functions[Of.Function];
    for (uint32_t V = 0; V < Code.Values; ++V) {
      // Our solver keeps no set for a result that the caller drops.
      if (V >= Code.Parameters && V < Code.Parameters + Code.Results)
        continue;
      for (Node Member : Sets.members(Of.Values[V]))
        demand("points " + nameOf(Of, static_cast<Value>(V)) + " " +
               Sets.at(Member).In->Name + " " +
               std::to_string(Sets.at(Member).Offset));
    }
  }

  const Program &Whole;
  Speller Spell;
  Addresses Sets;
  Node Untrusted = Sets.addObject({Form::Mark, "untrusted"});
  /// Memory that the program did not define. It holds all that has escaped.
  Node Outside = Sets.addObject({Form::Outside, "blob"});
  Node Exposed = Sets.addNode(), Unsafe = Sets.addNode();
  std::vector<Node> Globals, Functions;
  std::set<const Object *> ReachedFromOutside;
  std::deque<Frame> Frames;
  std::set<std::string> Demands;
};

} // namespace
} // namespace stockade::oracle

int main(int Count, char **Arguments) try {
  if (Count != 2)
    throw ReadError("the oracle takes one flow");
  NamedProgram Input = read(Arguments[1]);
  stockade::oracle::Oracle Asked(Input);
  for (const std::string &Line : Asked.run())
    std::cout << Line << '\n';
  // SVF cannot take apart a program that came from no module.
  std::_Exit(std::cout.flush() ? EXIT_SUCCESS : EXIT_FAILURE);
} catch (const ReadError &Error) {
  std::cerr << Error.what() << '\n';
  return EXIT_FAILURE;
}
