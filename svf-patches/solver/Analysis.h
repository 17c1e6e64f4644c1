// Runs a program's flow to a fixed point. A function is analysed once for each
// context that CloningPlan grants it, and only once something calls it.

#ifndef STOCKADE_SOLVER_ANALYSIS_H
#define STOCKADE_SOLVER_ANALYSIS_H

#include "solver/Cloning.h"
#include "solver/Effort.h"
#include "solver/Memory.h"

#include <optional>
#include <set>

namespace stockade::solver {

using InstanceId = uint32_t;

/// A function in one context.
struct Instance {
  struct Allocation {
    flow::Site Where;
    ObjectId Object;
    bool IsHeap;
    bool IsMapping;
    uint32_t Arena;
  };
  struct Use {
    flow::Site Where;
    Pointers Through;
  };
  struct Demand : Use {
    bool IsPlain;
  };
  struct Call {
    flow::Site Where;
    InstanceId Callee;
  };

  /// What a call carries, which is kept only if routes are wanted.
  struct Crossing {
    flow::Site Where;
    InstanceId Callee;
    std::vector<Pointers> Arguments, Results;
  };

  uint32_t Function;
  /// The one call that this instance serves. A shared instance has none.
  std::optional<std::pair<InstanceId, flow::Site>> Caller = std::nullopt;
  /// How many of the calls that lead here go through a pointer.
  unsigned Dispatches = 0;
  /// One of those calls is in the user's own code.
  bool IsOwn = false;
  /// That of the innermost of those calls which has chosen one.
  uint32_t Arena = 0;
  std::vector<Allocation> Allocations = {};
  std::vector<Use> Writes = {}, Indexings = {}, Vouchings = {}, Marks = {};
  std::vector<Demand> Demands = {};
  std::vector<Call> Calls = {};
  std::vector<Crossing> Crossings = {};
  std::vector<flow::IndirectCall> IndirectCalls = {};

  uint32_t arenaAt(const flow::Statement &S) const {
    return S.Arena ? S.Arena : Arena;
  }
};

class Analysis {
public:
  Analysis(const flow::Program &Program, const Tuning &Tuned);
  void run();
  /// Runs to a fixed point again.
  void settle();
  bool isOutOfBudget() const { return Limits.isSpent(); }
  /// Whether no correct run writes, through \p StandIn, what it stands for.
  bool standsForReading(ObjectId StandIn) const {
    return StandIn < Program.Globals.size() &&
           Program.Globals[StandIn].StandsForReading;
  }
  ObjectId functionObject(uint32_t Function) const {
    return Program.Globals.size() + Function;
  }

  const flow::Program &Program;
  Memory Heap;
  std::deque<Instance> Instances;
  /// For each function, the instance that its address stands for.
  std::vector<std::optional<InstanceId>> Shared;
  std::set<uint32_t> Callbacks;
  /// For each exchange, the functions that it leads to.
  std::vector<std::vector<uint32_t>> Pools;
  /// Foreign code, or a pointer that untrusted code made from an unknown
  /// integer, may write the blob.
  bool HasForeignWrites = false;
  /// Set before the run, this keeps every value of every instance for printing.
  bool KeepsValues = false;
  std::map<InstanceId, std::vector<std::optional<Pointers>>> KeptValues;

private:
  /// The ends of a call, or of a function.
  struct Ports {
    std::vector<Pointers> Arguments, Results;

    auto operator<=>(const Ports &) const = default;
  };

  /// A call, with all that its caller's context hands down: the callee, the
  /// ports, whether it is own, and the arena.
  using CallKey =
      std::tuple<const flow::Statement *, uint32_t, Ports, bool, uint32_t>;

  /// A signature and, for a virtual call, a vtable's offset.
  using ExchangeKey = std::pair<uint32_t, std::optional<int64_t>>;

  /// Joins the calls through the blob to the merged functions that fit them.
  struct Exchange {
    Ports Ends;
    uint32_t Pool;
  };

  class Interpreter;

  void onProgress(uint64_t Steps);
  /// Any exposed or merged object.
  Pointers rebuilt();
  /// The same, as an untrusted pointer.
  Pointers unknown();

  Ports freshPorts(size_t Arguments, size_t Results);
  void join(const Ports &Call, const Ports &Callee);
  InstanceId share(uint32_t Function);
  void interpret(InstanceId Id, const Ports &Ends);
  /// Whether the plan would copy \p Callee for the call \p S.
  bool mayClone(InstanceId Caller, const flow::Statement &S,
                uint32_t Callee) const;
  void call(InstanceId Caller, const flow::Statement &S, uint32_t Callee,
            const Ports &Ends, bool Clones);
  void dispatch(InstanceId Caller, const flow::Statement &S, Pointers Callee,
                const Ports &Ends);
  void callForeign(InstanceId Caller, flow::Site Where, const Ports &Ends);
  void callBack(uint32_t Function, const Ports &Ends);
  /// Returns the pool of the functions that it reaches.
  uint32_t callThroughBlob(const flow::Statement &S, const Ports &Ends);
  void offer(uint32_t Function, const ExchangeKey &Key, const Exchange &To);
  void onFunctionMerged(uint32_t Function);

  const Tuning &Tuned;
  CloningPlan Plan;
  SetLimits Limits;
  /// How many more statements may be copied for calls through pointers.
  uint64_t DispatchAllowance;
  std::map<InstanceId, Ports> SharedPorts;
  /// Calls with equal keys would get equal contexts, so they share one.
  std::map<CallKey, InstanceId> Contexts;
  /// The objects that all contexts of a function that makes errors share.
  std::map<const flow::Statement *, ObjectId> Errors;
  std::deque<InstanceId> Uninterpreted;
  std::map<ExchangeKey, Exchange> Exchanges;
  std::multimap<uint32_t, uint32_t> MergedBySignature;
  /// Addresses that became integers. They matter once an integer comes back.
  std::vector<std::pair<flow::Point, Pointers>> Exposed;
  bool HasRebuiltPointers = false;
  uint64_t NextReport;
};

} // namespace stockade::solver

#endif
