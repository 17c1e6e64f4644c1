// Analysis: calls, whose targets are found while solving.

#include "solver/Analysis.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

/// Beyond these, the targets of a call through a pointer are shared.
static constexpr unsigned MostNestedDispatches = 3;
static constexpr unsigned MostClonedTargets = 4;

Analysis::Ports Analysis::freshPorts(size_t Arguments, size_t Results) {
  Ports Fresh{std::vector<Pointers>(Arguments), std::vector<Pointers>(Results)};
  auto NewSet = [&] { return Pointers::many(Heap.graph().addNode()); };
  std::ranges::generate(Fresh.Arguments, NewSet);
  std::ranges::generate(Fresh.Results, NewSet);
  return Fresh;
}

void Analysis::join(const Ports &Call, const Ports &Callee) {
  for (size_t Index = 0;
       Index < std::min(Call.Arguments.size(), Callee.Arguments.size());
       ++Index)
    Heap.flow(Call.Arguments[Index], Callee.Arguments[Index].Id);
  for (size_t Index = 0;
       Index < std::min(Call.Results.size(), Callee.Results.size()); ++Index)
    if (Call.Results[Index].isMany())
      Heap.flow(Callee.Results[Index], Call.Results[Index].Id);
}

InstanceId Analysis::share(uint32_t Id) {
  if (const std::optional<InstanceId> &Known = Shared[Id])
    return *Known;
  InstanceId New = Instances.size();
  Shared[Id] = New;
  Instances.push_back({Id});
  SharedPorts[New] = freshPorts(Program.Functions[Id].Parameters,
                                Program.Functions[Id].Results);
  Uninterpreted.push_back(New);
  return New;
}

bool Analysis::mayClone(InstanceId Caller, const Statement &S,
                        uint32_t Callee) const {
  return Plan.clones(Instances[Caller].Function, Callee,
                     S.IsOwn || Instances[Caller].IsOwn);
}

void Analysis::call(InstanceId Caller, const Statement &S, uint32_t Callee,
                    const Ports &Ends, bool Clones) {
  Instance &From = Instances[Caller];
  const bool IsOwn = From.IsOwn || S.IsOwn;
  InstanceId Id =
      Clones ? Contexts
                   .try_emplace({&S, Callee, Ends, IsOwn, From.arenaAt(S)},
                                Instances.size())
                   .first->second
             : share(Callee);
  if (Clones || S.Kind == Op::Call)
    From.Calls.push_back({S.Where, Id});
  if (Program.WantsRoutes)
    From.Crossings.push_back({S.Where, Id, Ends.Arguments, Ends.Results});
  if (!Clones)
    return join(Ends, SharedPorts[Id]);
  if (Id < Instances.size())
    return;
  Instances.push_back({Callee,
                       {{Caller, S.Where}},
                       From.Dispatches + (S.Kind == Op::Dispatch),
                       IsOwn,
                       From.arenaAt(S)});
  interpret(Id, Ends);
}

void Analysis::dispatch(InstanceId Caller, const Statement &S, Pointers Callee,
                        const Ports &Ends) {
  size_t Index = Instances[Caller].IndirectCalls.size();
  Instances[Caller].IndirectCalls.push_back({S.Where});
  Heap.forEach(Callee, [=, this, &S, Cloned = 0U](Element Target) mutable {
    // Looked up each time, since the caller may not have added its last call.
    auto Found = [&]() -> IndirectCall & {
      return Instances[Caller].IndirectCalls[Index];
    };
    auto CallForeign = [&] {
      Found().MayBeForeign = true;
      callForeign(Caller, S.Where, Ends);
    };
    if (Target < Blob)
      Found().IsSuspect = true;
    if (Target == Suspect)
      return;
    if (Target <= Blob) {
      if (S.How == Dispatch::Foreign)
        CallForeign();
      else if (Program.IsLibrary && Target == Blob &&
               S.How != Dispatch::Implied)
        callForeign(Caller, S.Where, Ends);
      if (Target == Blob)
        Found().Pool = callThroughBlob(S, Ends);
      return;
    }
    if (Heap.kindOf(Heap.objectOf(Target)) != ObjectKind::Function)
      return;
    uint32_t Id = Heap.objectOf(Target) - functionObject(0);
    const Function &Code = Program.Functions[Id];
    if (S.How == Dispatch::Callback) {
      Found().Targets.push_back(Id);
      return callBack(Id, Ends);
    }
    if (Code.IsForeign && S.How != Dispatch::Virtual &&
        S.How != Dispatch::Implied)
      return CallForeign();
    // Any other mismatch is left to pass: programs do cast function pointers.
    if (Code.Parameters != S.Arguments.size() && S.How != Dispatch::Foreign)
      return;
    Found().Targets.push_back(Id);

    // A gate would not know a clone from its original.
    bool CanRedirect = S.How == Dispatch::Pointer || S.How == Dispatch::Virtual;
    const Instance &From = Instances[Caller];
    uint64_t Size = Plan.size(Id, S.IsOwn || From.IsOwn);
    bool Clones = CanRedirect && mayClone(Caller, S, Id) &&
                  From.Dispatches < MostNestedDispatches &&
                  Cloned < MostClonedTargets && Size < DispatchAllowance;
    if (Clones) {
      ++Cloned;
      DispatchAllowance -= Size;
    }
    call(Caller, S, Id, Ends, Clones);
  });
}

void Analysis::callForeign(InstanceId Caller, Site Where, const Ports &Ends) {
  for (Pointers Argument : Ends.Arguments)
    Heap.merge(Argument, Cause::Foreign, {Instances[Caller].Function, Where});
  Pointers Anything = unknown();
  for (Pointers Result : Ends.Results)
    if (Result.isMany())
      Heap.flow(Anything, Result.Id);
}

void Analysis::callBack(uint32_t Id, const Ports &Ends) {
  if (Program.Functions[Id].IsForeign)
    return;
  Callbacks.insert(Id);
  for (Pointers Parameter : SharedPorts[share(Id)].Arguments)
    for (Pointers Argument : Ends.Arguments)
      Heap.flow(Argument, Parameter.Id);
}

uint32_t Analysis::callThroughBlob(const Statement &S, const Ports &Ends) {
  // libc's callbacks have a C ABI, and merging such a function already calls it
  // with the blob.
  if (S.How == Dispatch::Callback) {
    for (Pointers Argument : Ends.Arguments)
      Heap.merge(Argument, Cause::Merged, {});
    return IndirectCall::NoPool;
  }
  bool IsVirtual = S.How == Dispatch::Virtual || S.How == Dispatch::Implied;
  ExchangeKey Key{S.Index, IsVirtual ? std::optional(S.Offset) : std::nullopt};
  auto [Entry, IsNew] = Exchanges.try_emplace(Key);
  if (IsNew) {
    Entry->second = {freshPorts(Ends.Arguments.size(), Ends.Results.size()),
                     static_cast<uint32_t>(Pools.size())};
    Pools.emplace_back();
    auto [First, Last] = MergedBySignature.equal_range(S.Index);
    for (; First != Last; ++First)
      offer(First->second, Key, Entry->second);
  }
  join(Ends, Entry->second.Ends);
  return Entry->second.Pool;
}

void Analysis::offer(uint32_t Id, const ExchangeKey &Key, const Exchange &To) {
  const std::vector<int64_t> &Offsets = Program.Functions[Id].TableOffsets;
  if (Key.second && !std::ranges::count(Offsets, *Key.second))
    return;
  Pools[To.Pool].push_back(Id);
  join(To.Ends, SharedPorts[share(Id)]);
}

void Analysis::onFunctionMerged(uint32_t Id) {
  const Function &Code = Program.Functions[Id];
  if (Code.IsForeign)
    return;
  MergedBySignature.emplace(Code.Signature, Id);
  for (auto Entry = Exchanges.lower_bound({Code.Signature, std::nullopt});
       Entry != Exchanges.end() && Entry->first.first == Code.Signature;
       ++Entry)
    offer(Id, Entry->first, Entry->second);

  if (Code.HasCAbi || Program.IsLibrary) {
    const Ports &Ends = SharedPorts[share(Id)];
    for (Pointers Parameter : Ends.Arguments)
      Heap.flow(unknown(), Parameter.Id);
    for (Pointers Result : Ends.Results)
      Heap.merge(Result, Cause::Foreign, {Id, NoSite});
  }
}

} // namespace stockade::solver
