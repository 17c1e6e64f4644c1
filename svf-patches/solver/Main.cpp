// stockade-solver FLOW VERDICT: reads a program's pointer flow, solves it with
// SVF and writes the verdict. It is a process of its own so that SVF, which is
// under the AGPL, never enters the compiler or a user's binary.

#include "flow/File.h"
#include "solver/Slicing.h"
#include "solver/Variants.h"

#include <cstdio>
#include <cstdlib>
#include <new>
#include <regex> // DEBUG

using namespace stockade;

[[noreturn]] static void fail(const char *Message) {
  std::fprintf(stderr, "stockade: the solver %s\n", Message);
  std::_Exit(EXIT_FAILURE);
}

int main(int Count, char **Arguments) {
  if (Count != 3)
    fail("takes a flow file and a verdict file");
  std::set_new_handler([] { fail("ran out of memory; lower `analysis.budget` in stockade.toml"); });

  flow::Program Program;
  if (!flow::load(Program, Arguments[1]) || Program.Functions.empty())
    fail("cannot read its input");
  if (getenv("SBUD")) Program.Budget = atol(getenv("SBUD")); // DEBUG
  solver::slice(Program);
  solver::Analysis Solved(Program);
  Solved.run();

  if (getenv("SDBG")) { std::map<uint32_t, size_t> N; for (auto &I : Solved.Instances) N[I.Function] += Program.Functions[I.Function].Body.size(); std::vector<std::pair<size_t, uint32_t>> V; size_t T = 0; for (auto [F, C] : N) V.push_back({C, F}), T += C; std::sort(V.rbegin(), V.rend()); fprintf(stderr, "instances %lu statements %lu steps %lu t %.2f\n", Solved.Instances.size(), T, Solved.Heap.graph().steps(), clock() / 1e6); for (size_t I = 0; I < 12; ++I) fprintf(stderr, "%lu %lu %.150s\n", V[I].first, Program.Functions[V[I].second].Body.size(), Program.Functions[V[I].second].Name.c_str()); } // DEBUG
  if (getenv("SDBG")) { std::map<uint32_t, std::string> N; for (auto &I : Solved.Instances) for (auto &A : I.Allocations) N[A.Object] = Program.Functions[I.Function].Name; Solved.Heap.stats([&](uint32_t I) { return N[I]; }); } // DEBUG
  if (const char *W = getenv("SWHY")) { std::map<uint32_t, std::string> N; for (auto &I : Solved.Instances) for (auto &A : I.Allocations) N[A.Object] = (A.IsHeap ? "H:" : "S:") + Program.Functions[I.Function].Name.substr(0, 60); std::regex R(W); std::vector<char> Hit; for (auto &F : Program.Functions) Hit.push_back(std::regex_search(F.Name, R)); for (auto &I : Solved.Instances) if (Hit[I.Function]) { fprintf(stderr, "@ own %d ", I.IsOwn); for (auto *P = &I;; P = &Solved.Instances[P->Caller->first]) { auto &Nm = Program.Functions[P->Function].Name; fprintf(stderr, "%s <- ", Nm.substr(Nm.size() > 62 ? Nm.size() - 62 : 0, 48).c_str()); if (!P->Caller) break; } fprintf(stderr, "\n"); for (auto A : I.Args) { auto M = Solved.Heap.members(A); if (M.empty()) continue; fprintf(stderr, "@    [%lu]", M.size()); int K = 0; for (auto E : M) if (K++ < 5) { if (E <= 1) fprintf(stderr, E ? " BLOB" : " TAINT"); else fprintf(stderr, " %s#%u%s", N[Solved.Heap.objectOf(E)].c_str(), Solved.Heap.objectOf(E), (int)Solved.Heap.mergerOf(Solved.Heap.objectOf(E)).Why ? "(m)" : ""); } fprintf(stderr, "\n"); } } } // DEBUG
  solver::Placing Placed(Solved);
  flow::Verdict Verdict;
  Verdict.Variants = solver::findVariants(Solved, Placed);
  Verdict.Callbacks.assign(Solved.Callbacks.begin(), Solved.Callbacks.end());
  Verdict.Steps = Solved.Heap.graph().steps();
  Placed.describe(Verdict);
  if (!flow::save(Verdict, Arguments[2]))
    fail("cannot write its result");
  // Taking the graph apart would take a good part of the time spent building it.
  std::_Exit(EXIT_SUCCESS);
}
