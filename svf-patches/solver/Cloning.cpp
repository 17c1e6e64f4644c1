#include "solver/Cloning.h"

#include "solver/Slicing.h"

#include <algorithm>

using namespace stockade::flow;

namespace stockade::solver {

static constexpr uint64_t LargestThreshold = 4096;
/// Enough for the code that grows and frees a vector.
static constexpr uint64_t FailureThreshold = 48;

CloningPlan::CloningPlan(const flow::Program &Program, uint64_t Statements)
    : Program(Program), Order(calleesFirst(Program)), IsRecursive(Order.size()),
      IsOrdinary(Order.size()), Sizes(Order.size()) {
  std::vector<bool> IsDone(Order.size());
  for (uint32_t Id : Order) {
    for (const Statement &S : Program.Functions[Id].Body)
      if (S.Kind == Op::Call && !IsDone[S.Index])
        IsRecursive[S.Index] = true;
    IsDone[Id] = true;
  }
  findOrdinaryCode();
  for (Threshold = LargestThreshold; measure() > Statements && Threshold;)
    Threshold = Threshold * 3 / 4;
}

void CloningPlan::findOrdinaryCode() {
  std::vector<uint32_t> Pending;
  auto Reach = [&](uint32_t Id) {
    if (!IsOrdinary[Id] && !Program.Functions[Id].IsFailure) {
      IsOrdinary[Id] = true;
      Pending.push_back(Id);
    }
  };
  for (uint32_t Id : Order)
    if (Program.Functions[Id].IsEntry || Program.Functions[Id].IsAddressTaken)
      Reach(Id);
  while (!Pending.empty()) {
    uint32_t Id = Pending.back();
    Pending.pop_back();
    for (const Statement &S : Program.Functions[Id].Body)
      if (S.Kind == Op::Call)
        Reach(S.Index);
  }
}

bool CloningPlan::clones(uint32_t Caller, uint32_t Callee) const {
  uint64_t Largest = IsOrdinary[Caller] ? Threshold : std::min(Threshold, FailureThreshold);
  return !IsRecursive[Callee] && !Program.Functions[Callee].IsFailure && Sizes[Callee] <= Largest;
}

uint64_t CloningPlan::measure() {
  std::vector<bool> IsShared(Order.size());
  for (uint32_t Id : Order) {
    const Function &Measured = Program.Functions[Id];
    uint64_t Size = Measured.Body.size();
    for (const Statement &S : Measured.Body) {
      if (S.Kind != Op::Call)
        continue;
      if (clones(Id, S.Index))
        Size += Sizes[S.Index];
      else
        IsShared[S.Index] = true;
    }
    Sizes[Id] = Size;
    if (Measured.IsEntry || Measured.IsAddressTaken)
      IsShared[Id] = true;
  }
  uint64_t Total = 0;
  for (uint32_t Id : Order)
    Total += IsShared[Id] ? Sizes[Id] : 0;
  return Total;
}

} // namespace stockade::solver
