#include "solver/Cloning.h"

#include "solver/Slicing.h"

#include <algorithm>
#include <map>
#include <optional>

using namespace stockade::flow;

namespace stockade::solver {

void adoptCalls(Program &Whole) {
  auto NamesOwnState = [&](const Statement &S) {
    return S.Kind == Op::Field ? Whole.Globals[S.Index].IsOwn
                               : S.Kind == Op::Lend && S.IsOwn;
  };
  for (Function &Code : Whole.Functions)
    if (std::ranges::any_of(Code.Body, NamesOwnState))
      for (Statement &S : Code.Body)
        S.IsOwn |= S.Kind == Op::Call || S.Kind == Op::Dispatch;
}

CloningPlan::CloningPlan(const flow::Program &Program, uint64_t Statements,
                         const Tuning &Tuned)
    : Program(Program), Tuned(Tuned), Order(calleesFirst(Program)),
      IsRecursive(Order.size()) {
  std::vector<bool> IsDone(Order.size());
  for (uint32_t Id : Order) {
    for (const Statement &S : Program.Functions[Id].Body)
      if (S.Kind == Op::Call && !IsDone[S.Index])
        IsRecursive[S.Index] = true;
    IsDone[Id] = true;
  }
  findOrdinaryCode();
  auto &[Others, Own] = Tiers;
  Others.Sizes.resize(Order.size());
  Own.Sizes.resize(Order.size());
  Others.Threshold = Own.Threshold = Tuned.LargestCopy;
  while (measure() > Statements && Own.Threshold) {
    // Dependencies give way first, until only what vectors need is left.
    bool OthersYield =
        Others.Threshold > Tuned.SmallCopy || Others.Threshold >= Own.Threshold;
    uint64_t &Lowered = OthersYield ? Others.Threshold : Own.Threshold;
    Lowered = Lowered * 3 / 4;
  }
}

void CloningPlan::findOrdinaryCode() {
  // Functions and globals are numbered in one sequence here.
  auto Named = [&](const Statement &S) -> std::optional<size_t> {
    if (S.Kind == Op::Global)
      return Order.size() + S.Index;
    return S.Kind == Op::Call || S.Kind == Op::Function ? std::optional(S.Index)
                                                        : std::nullopt;
  };
  std::vector<std::vector<size_t>> Mentions(Order.size() +
                                            Program.Globals.size());
  for (uint32_t Id = 1; Id < Order.size(); ++Id)
    for (const Statement &S : Program.Functions[Id].Body)
      if (std::optional<size_t> Other = Named(S))
        Mentions[Id].push_back(*Other);
  std::map<Value, size_t> Initial;
  for (const Statement &S : Program.Functions.front().Body) {
    if (std::optional<size_t> Item = Named(S))
      Initial[S.Target] = *Item;
    else if (S.Kind == Op::Store && Initial.contains(S.Source) &&
             Initial.contains(S.Target))
      Mentions[Initial[S.Source]].push_back(Initial[S.Target]);
  }

  IsOrdinary.resize(Mentions.size());
  std::vector<size_t> Pending;
  std::ranges::copy_if(Order, std::back_inserter(Pending), [&](uint32_t Id) {
    return Program.Functions[Id].IsEntry;
  });
  while (!Pending.empty()) {
    size_t Next = Pending.back();
    Pending.pop_back();
    if (IsOrdinary[Next] ||
        (Next < Order.size() && Program.Functions[Next].IsFailure))
      continue;
    IsOrdinary[Next] = true;
    std::ranges::copy(Mentions[Next], std::back_inserter(Pending));
  }
}

bool CloningPlan::clones(uint32_t Caller, uint32_t Callee, bool IsOwn) const {
  uint64_t Largest =
      std::min(Tiers[IsOwn].Threshold,
               IsOrdinary[Caller] ? Tuned.LargestCopy : Tuned.SmallCopy);
  return !IsRecursive[Callee] && !Program.Functions[Callee].IsFailure &&
         size(Callee, IsOwn) <= Largest;
}

uint64_t CloningPlan::measure() {
  std::vector<bool> IsShared(Order.size());
  for (uint32_t Id : Order) {
    const Function &Measured = Program.Functions[Id];
    IsShared[Id] = IsShared[Id] || Measured.IsEntry || Measured.IsAddressTaken;
    for (bool OnBehalf : {false, true}) {
      uint64_t Size = Measured.Body.size();
      for (const Statement &S : Measured.Body) {
        if (S.Kind != Op::Call)
          continue;
        if (clones(Id, S.Index, OnBehalf || S.IsOwn))
          Size += size(S.Index, OnBehalf || S.IsOwn);
        else if (!OnBehalf)
          IsShared[S.Index] = true;
      }
      Tiers[OnBehalf].Sizes[Id] = Size;
    }
  }
  uint64_t Total = 0;
  for (uint32_t Id : Order)
    Total += IsShared[Id] ? size(Id, false) : 0;
  return Total;
}

} // namespace stockade::solver
