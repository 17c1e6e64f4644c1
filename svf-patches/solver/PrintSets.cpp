#include "solver/PrintSets.h"

#include <array>
#include <ostream>

using namespace stockade::flow;

namespace stockade::solver {
namespace {

class SetPrinter {
public:
  SetPrinter(std::ostream &Out, Analysis &Solved, const Speller &Spell)
      : Out(Out), Solved(Solved), Heap(Solved.Heap), Spell(Spell) {
    const Program &Whole = Solved.Program;
    for (uint32_t Id = 0; Id < Whole.Globals.size(); ++Id)
      Objects[Id] = Spell.global(Id);
    for (uint32_t Id = 0; Id < Whole.Functions.size(); ++Id)
      Objects[Solved.functionObject(Id)] =
          std::string("&").append(Spell.function(Id));
    for (InstanceId Id = 0; Id < Solved.Instances.size(); ++Id)
      addContext(Id);
    // A part comes after its whole.
    for (const auto &[Part, Whole] : Heap.StoodFor)
      if (!Objects.contains(Part))
        Objects[Part] =
            "part of " + nameOf(Heap.graph().members(Whole).front());
  }

  void print() {
    for (InstanceId Id = 0; Id < Contexts.size(); ++Id) {
      Out << "context " << Contexts[Id] << '\n';
      Value Next = 0;
      for (const std::optional<Pointers> &Held : Solved.KeptValues[Id]) {
        Out << "  " << Spell.value(Solved.Instances[Id].Function, Next++);
        printSet(namesIn(Held.value_or(Pointers{})));
      }
    }
    std::set<std::string> Merged;
    for (const auto &[Id, Name] : Objects)
      if (Heap.isMerged(Id))
        Merged.insert(Name);
    Out << "blob";
    printSet(Merged);
    Out << "collapsed " << Heap.graph().collapsed() << " nodes\n";
  }

private:
  /// Names an instance by the calls that lead to it, and its objects after it.
  void addContext(InstanceId Id) {
    const Instance &Self = Solved.Instances[Id];
    std::string Name = Spell.function(Self.Function);
    if (Self.Caller) {
      auto [Caller, Where] = *Self.Caller;
      Name = Contexts[Caller] +
             Spell.site(Solved.Instances[Caller].Function, Where) + ">" + Name;
    }
    Contexts.push_back(Name);
    for (const Statement &S : Solved.Program.Functions[Self.Function].Body)
      if (S.Kind == Op::Slot || S.Kind == Op::Heap)
        Objects[Heap.objectOf(Solved.KeptValues[Id][S.Target]->Id)] =
            Name + ":" + Spell.value(Self.Function, S.Target);
  }

  std::string nameOf(Element Member) const {
    if (Member <= Blob)
      return std::array{"untrusted", "suspect", "blob"}[Member];
    const std::string &Object = Objects.at(Heap.objectOf(Member));
    Position At = Heap.positionOf(Member);
    if (At == Position{})
      return Object;
    std::string Name = Object + '[' + std::to_string(At.Offset);
    return At.Stride ? Name + '+' + std::to_string(At.Stride) + "n]"
                     : Name + ']';
  }

  std::set<std::string> namesIn(Pointers Held) const {
    std::set<std::string> Found;
    for (Element Member : Heap.members(Held))
      Found.insert(nameOf(Heap.representative(Member)));
    return Found;
  }

  void printSet(const std::set<std::string> &Members) {
    const char *Separator = "";
    Out << " = {";
    for (const std::string &Each : Members)
      Out << std::exchange(Separator, ", ") << Each;
    Out << "}\n";
  }

  std::ostream &Out;
  Analysis &Solved;
  Memory &Heap;
  const Speller &Spell;
  std::vector<std::string> Contexts;
  std::map<ObjectId, std::string> Objects;
};

} // namespace

void printSets(std::ostream &Out, Analysis &Solved, const Speller &Spell) {
  SetPrinter(Out, Solved, Spell).print();
}

} // namespace stockade::solver
