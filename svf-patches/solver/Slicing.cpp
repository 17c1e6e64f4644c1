#include "solver/Slicing.h"

#include <algorithm>
#include <optional>

using namespace stockade::flow;

namespace stockade::solver {
namespace {

/// The most that a value can hold, in any context.
enum class Holds : uint8_t { Nothing, Trusted, Anything };

/// What the callers of a sliced function need to know.
struct Summary {
  std::vector<Holds> Bounds;
  std::vector<bool> Used;
};

class Slicer {
public:
  Slicer(Function &Sliced, const std::vector<std::optional<Summary>> &Done,
         const Program &Whole)
      : Sliced(Sliced), Done(Done), Whole(Whole),
        Bounds(Sliced.Values, Holds::Nothing), Used(Sliced.Values) {}

  Summary run() {
    std::fill_n(Bounds.begin(), Sliced.Parameters, Holds::Anything);
    untilStable([&] {
      std::ranges::for_each(Sliced.Body, [&](auto &S) { raise(S); });
    });
    std::ranges::for_each(Sliced.Body, [&](auto &S) { forgetEmpty(S); });
    std::erase_if(Sliced.Body, [&](auto &S) { return isIdle(S); });

    std::fill_n(Used.begin() + Sliced.Parameters, Sliced.Results, true);
    untilStable([&] {
      std::for_each(Sliced.Body.rbegin(), Sliced.Body.rend(),
                    [&](auto &S) { markUses(S); });
    });
    std::erase_if(Sliced.Body, [&](auto &S) { return !isNeeded(S); });
    for (Statement &S : Sliced.Body)
      std::ranges::replace_if(
          S.Results, [&](Value V) { return V != NoValue && !Used[V]; },
          NoValue);
    return {std::move(Bounds), std::move(Used)};
  }

private:
  void untilStable(auto Sweep) {
    do {
      Changed = false;
      Sweep();
    } while (Changed);
  }

  Holds bound(Value V) const {
    return V == NoValue ? Holds::Nothing : Bounds[V];
  }

  const Summary *callee(const Statement &S) const {
    return S.Kind == Op::Call && Done[S.Index] ? &*Done[S.Index] : nullptr;
  }

  void raise(Value V, Holds Bound) {
    if (V != NoValue && Bounds[V] < Bound) {
      Bounds[V] = Bound;
      Changed = true;
    }
  }

  void raise(const Statement &S) {
    switch (S.Kind) {
    case Op::Slot:
    case Op::Heap:
    case Op::Global:
    case Op::Function:
    case Op::External:
      return raise(S.Target, Holds::Trusted);
    case Op::Field:
      return raise(S.Target, std::max(Holds::Trusted, bound(S.Source)));
    case Op::Shift:
    case Op::Lend:
    case Op::Copy:
      return raise(S.Target, bound(S.Source));
    case Op::Load:
      return raise(S.Target, bound(S.Source) == Holds::Nothing
                                 ? Holds::Nothing
                                 : Holds::Anything);
    case Op::Untrust:
    case Op::Suspect:
    case Op::Unknown:
    case Op::Rebuilt:
      return raise(S.Target, Holds::Anything);
    default:
      for (size_t Index = 0; Index < S.Results.size(); ++Index) {
        const Summary *Callee = callee(S);
        raise(S.Results[Index],
              Callee
                  ? Callee->Bounds[Whole.Functions[S.Index].Parameters + Index]
                  : Holds::Anything);
      }
    }
  }

  void forgetEmpty(Statement &S) const {
    auto IsEmpty = [&](Value V) { return bound(V) == Holds::Nothing; };
    if (IsEmpty(S.Source))
      S.Source = NoValue;
    std::ranges::replace_if(S.Arguments, IsEmpty, NoValue);
    std::ranges::replace_if(S.Results, IsEmpty, NoValue);
    if (const Summary *Callee = callee(S))
      for (size_t Index = 0; Index < S.Arguments.size(); ++Index)
        if (!Callee->Used[Index])
          S.Arguments[Index] = NoValue;
  }

  bool isIdle(const Statement &S) const {
    switch (S.Kind) {
    case Op::Store:
    case Op::Move:
      return S.Source == NoValue || bound(S.Target) == Holds::Nothing;
    case Op::Write:
      return bound(S.Source) <
             (Whole.WantsPredictions ? Holds::Trusted : Holds::Anything);
    case Op::Shift:
    case Op::Lend:
    case Op::Copy:
    case Op::Load:
    case Op::Index:
    case Op::Vouch:
    case Op::Escape:
    case Op::Expose:
    case Op::StandIn:
      return S.Source == NoValue;
    case Op::Call:
      return callee(S) && Whole.Functions[S.Index].Body.empty();
    default:
      return false;
    }
  }

  bool isNeeded(const Statement &S) const {
    switch (S.Kind) {
    case Op::Slot:
    case Op::Global:
    case Op::Function:
    case Op::Shift:
    case Op::Lend:
    case Op::Copy:
    case Op::Load:
    case Op::Untrust:
    case Op::Suspect:
    case Op::Field:
    case Op::External:
      return Used[S.Target];
    default:
      return true;
    }
  }

  void markUses(const Statement &S) {
    auto Mark = [&](Value V) {
      if (V != NoValue && !Used[V])
        Changed = Used[V] = true;
    };
    if (!isNeeded(S))
      return;
    Mark(S.Source);
    Mark(S.Target);
    std::ranges::for_each(S.Arguments, Mark);
  }

  Function &Sliced;
  const std::vector<std::optional<Summary>> &Done;
  const Program &Whole;
  std::vector<Holds> Bounds;
  std::vector<bool> Used;
  bool Changed = false;
};

} // namespace

std::vector<uint32_t> calleesFirst(const Program &Program) {
  std::vector<uint32_t> Order;
  std::vector<bool> Seen(Program.Functions.size());
  std::vector<std::pair<uint32_t, size_t>> Path;
  auto Enter = [&](uint32_t Id) {
    if (!Seen[Id])
      Path.emplace_back(Id, 0);
    Seen[Id] = true;
  };
  for (uint32_t Start = 0; Start < Seen.size(); ++Start) {
    for (Enter(Start); !Path.empty();) {
      auto &[Id, Next] = Path.back();
      const std::vector<Statement> &Body = Program.Functions[Id].Body;
      if (Next == Body.size()) {
        Order.push_back(Id);
        Path.pop_back();
      } else if (const Statement &S = Body[Next++]; S.Kind == Op::Call) {
        Enter(S.Index);
      }
    }
  }
  return Order;
}

void slice(Program &Program) {
  std::vector<std::optional<Summary>> Done(Program.Functions.size());
  for (uint32_t Id : calleesFirst(Program))
    Done[Id] = Slicer(Program.Functions[Id], Done, Program).run();
}

} // namespace stockade::solver
