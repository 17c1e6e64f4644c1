// Analysis: the statements of one function, and the way to a fixed point.

#include "solver/Analysis.h"

#include <algorithm>
#include <cstdio>

using namespace stockade::flow;

namespace stockade::solver {

class Analysis::Interpreter {
public:
  Interpreter(Analysis &Whole, InstanceId Id, const Ports &Ends)
      : Whole(Whole), Heap(Whole.Heap), Id(Id), Self(Whole.Instances[Id]),
        Code(Whole.Program.Functions[Self.Function]), Values(Code.Values),
        IsOwn(Self.IsOwn || std::ranges::any_of(Code.Body, &Statement::IsOwn)) {
    for (size_t Index = 0; Index < Code.Parameters; ++Index)
      Values[Index] =
          Index < Ends.Arguments.size() ? Ends.Arguments[Index] : Pointers{};
    for (size_t Index = 0; Index < Code.Results; ++Index)
      Values[Code.Parameters + Index] =
          Index < Ends.Results.size() ? Ends.Results[Index] : Pointers{};
  }

  void run() {
    for (const Statement &S : Code.Body) {
      Heap.enter(Self.Function);
      execute(S);
    }
    if (Whole.KeepsValues)
      Whole.KeptValues[Id] = std::move(Values);
  }

private:
  /// A value that nothing has defined yet is one that copies and calls add to.
  Pointers get(Value V) {
    if (V == NoValue)
      return {};
    if (!Values[V])
      Values[V] = Pointers::many(Heap.graph().addNode());
    return *Values[V];
  }

  Ports ports(const Statement &S) {
    Ports Ends;
    for (Value V : S.Arguments)
      Ends.Arguments.push_back(get(V));
    for (Value V : S.Results)
      Ends.Results.push_back(get(V));
    return Ends;
  }

  Pointers field(Element Start, Pointers Container) {
    if (!Container.isMany())
      return Pointers::one(Start);
    Graph &Sets = Heap.graph();
    Node Result = Sets.addNode();
    Sets.insert(Result, Start);
    Sets.watch(Container.Id, [&Sets, Result](Element Member) {
      if (Member < Blob)
        Sets.insert(Result, Member);
    });
    return Pointers::many(Result);
  }

  ObjectId objectOf(const Statement &S) {
    if (!Code.MakesError)
      return Heap.addObject(ObjectKind::Variable, S.Size);
    auto [Entry, IsNew] = Whole.Errors.try_emplace(&S);
    if (IsNew)
      Entry->second = Heap.addObject(ObjectKind::Variable, S.Size);
    return Entry->second;
  }

  Pointers define(const Statement &S) {
    Position At{S.Offset, S.Stride};
    switch (S.Kind) {
    case Op::Slot:
    case Op::Heap: {
      ObjectId Object = objectOf(S);
      if (IsOwn)
        Heap.favour(Object);
      if (S.Where != NoSite)
        Self.Allocations.push_back({S.Where, Object, S.Kind == Op::Heap,
                                    S.IsMapping,
                                    S.Kind == Op::Heap ? Self.arenaAt(S) : 0});
      return Pointers::one(Heap.addressOf(Object));
    }
    case Op::Global:
      return Pointers::one(Heap.addressOf(S.Index));
    case Op::Function:
      return Pointers::one(Heap.addressOf(Whole.functionObject(S.Index)));
    case Op::Shift:
      return Heap.shift(get(S.Source), S);
    case Op::Lend:
      return Heap.lend(get(S.Source), S.Size);
    case Op::Load:
      return Heap.load(get(S.Source), At, S.Size);
    case Op::Untrust: {
      Node Marked = Heap.graph().addNode();
      Heap.flow(get(S.Source), Marked);
      Heap.graph().insert(Marked, Untrusted);
      Self.Marks.push_back({S.Where, Pointers::many(Marked)});
      return Pointers::many(Marked);
    }
    case Op::Suspect: {
      Node Marked = Heap.graph().addNode();
      Heap.flow(get(S.Source), Marked);
      Heap.suspect(Marked);
      return Pointers::many(Marked);
    }
    case Op::Field:
      return field(Heap.addressOf(S.Index), get(S.Source));
    case Op::Unknown:
      return Whole.unknown();
    case Op::Rebuilt:
      return Whole.rebuilt();
    default:
      return Pointers::one(Blob);
    }
  }

  void execute(const Statement &S) {
    Position At{S.Offset, S.Stride};
    Point Here{Self.Function, S.Where};
    switch (S.Kind) {
    case Op::Copy:
      if (Pointers Target = get(S.Target); Target.isMany())
        Heap.shift(get(S.Source), S, Target.Id);
      return;
    case Op::Store:
      return Heap.store(get(S.Source), At, S.Size, get(S.Target));
    case Op::Move:
      return Heap.move(get(S.Target), get(S.Source), S.Size);
    case Op::Write:
      if (get(S.Source).isMany() || Whole.Program.WantsPredictions)
        Self.Writes.push_back({S.Where, get(S.Source)});
      return;
    case Op::Index:
      return Self.Indexings.push_back({S.Where, get(S.Source)});
    case Op::Vouch:
      return Self.Vouchings.push_back({S.Where, get(S.Source)});
    case Op::Protect:
      return Self.Demands.push_back({{S.Where, get(S.Source)}, S.Size != 0});
    case Op::Escape:
      return Heap.merge(get(S.Source), Cause::Foreign, Here);
    case Op::Expose:
      if (Whole.HasRebuiltPointers)
        return Heap.merge(get(S.Source), Cause::Exposed, Here);
      return Whole.Exposed.push_back({Here, get(S.Source)});
    case Op::StandIn:
      if (!Heap.StoodFor.contains(S.Index))
        Heap.StoodFor[S.Index] = Heap.graph().addNode();
      return Heap.flow(get(S.Source), Heap.StoodFor[S.Index]);
    case Op::Call:
      return Whole.call(Id, S, S.Index, ports(S),
                        Whole.mayClone(Id, S, S.Index));
    case Op::Dispatch:
      return Whole.dispatch(Id, S, get(S.Source), ports(S));
    default:
      Values[S.Target] = define(S);
    }
  }

  Analysis &Whole;
  Memory &Heap;
  InstanceId Id;
  Instance &Self;
  const Function &Code;
  std::vector<std::optional<Pointers>> Values;
  const bool IsOwn;
};

Analysis::Analysis(const flow::Program &Program, const Tuning &Tuned)
    : Program(Program),
      Heap({.FunctionMerged =
                [this](ObjectId Id) {
                  onFunctionMerged(Id - functionObject(0));
                },
            .Limit =
                [this](const Graph::Crowd &Crowding) {
                  SetLimit Most = Limits.of(Crowding);
                  if (Heap.isSuspecting())
                    Most[Own] = Most[Others] = NoLimit;
                  return Most;
                },
            .Progress = [this](uint64_t Steps) { onProgress(Steps); }},
           Tuned),
      Shared(Program.Functions.size()), Tuned(Tuned),
      Plan(Program, copyingAllowance(Program, Tuned), Tuned),
      Limits(Program, Plan, Tuned),
      DispatchAllowance(copyingAllowance(Program, Tuned) / 4),
      NextReport(Tuned.StepsPerReport) {
  for (const Global &Each : Program.Globals) {
    ObjectId Id = Heap.addObject(Each.IsConstant ? ObjectKind::Constant
                                                 : ObjectKind::Variable,
                                 Each.Size);
    if (Each.IsOwn)
      Heap.favour(Id);
  }
  for (const Function &Each : Program.Functions) {
    ObjectId Id = Heap.addObject(ObjectKind::Function, 0);
    // A call through the blob would miss one that is foreign or has been cast.
    if (Each.IsForeign || Each.TableOffsets.empty())
      Heap.favour(Id);
  }
}

void Analysis::run() {
  // The first function stores the initial values of the globals.
  interpret(share(0), {});
  Uninterpreted.clear();
  for (ObjectId Id = 0; Id < Program.Globals.size(); ++Id)
    Heap.seal(Id);

  // The host may write whatever it is given.
  if (Program.IsLibrary)
    unknown();
  for (uint32_t Id = 0; Id < Program.Functions.size(); ++Id)
    if (Program.Functions[Id].IsEntry)
      share(Id);
  settle();

  // Nothing should call these. Should something all the same, their own unsafe
  // operations are still confined.
  std::vector<bool> IsReached(Program.Functions.size());
  for (const Instance &Each : Instances)
    IsReached[Each.Function] = true;
  for (uint32_t Id = 0; Id < Program.Functions.size(); ++Id)
    if (Program.Functions[Id].IsAddressTaken && !IsReached[Id])
      share(Id);
  settle();
}

void Analysis::settle() {
  do {
    while (!Uninterpreted.empty()) {
      InstanceId Next = Uninterpreted.front();
      Uninterpreted.pop_front();
      interpret(Next, SharedPorts[Next]);
    }
    Heap.graph().solve();
  } while (!Uninterpreted.empty());
}

void Analysis::interpret(InstanceId Id, const Ports &Ends) {
  Interpreter(*this, Id, Ends).run();
}

void Analysis::onProgress(uint64_t Steps) {
  if (Limits.advance(Steps))
    Heap.graph().forgetRoom();
  if (Limits.isSpent())
    DispatchAllowance = 0;
  if (Steps >= NextReport) {
    std::fprintf(stderr,
                 "stockade: analysing `%s`: %lu million steps, of a budget of "
                 "%lu million\n",
                 Program.Name.c_str(), Steps / 1'000'000,
                 Program.Budget / 1'000'000);
    NextReport += Tuned.StepsPerReport;
  }
}

Pointers Analysis::rebuilt() {
  HasRebuiltPointers = true;
  for (const auto &[Where, Address] : std::exchange(Exposed, {}))
    Heap.merge(Address, Cause::Exposed, Where);
  return Pointers::many(Heap.blobContents());
}

Pointers Analysis::unknown() {
  if (!std::exchange(HasForeignWrites, true))
    Heap.graph().insert(Heap.blobContents(), Untrusted);
  return rebuilt();
}

} // namespace stockade::solver
