// stockade-solver FLOW VERDICT: reads a program's pointer flow, solves it with
// SVF and writes the verdict. It is a process of its own so that SVF, which is
// under the AGPL, never enters the compiler or a user's binary.

#include "flow/File.h"
#include "solver/Predictions.h"
#include "solver/Slicing.h"
#include "solver/Variants.h"

#include <cstdio>
#include <cstdlib>
#include <new>

using namespace stockade;

[[noreturn]] static void fail(const char *Message) {
  std::fprintf(stderr, "stockade: the solver %s\n", Message);
  std::_Exit(EXIT_FAILURE);
}

int main(int Count, char **Arguments) {
  if (Count != 3)
    fail("takes a flow file and a verdict file");
  std::set_new_handler([] {
    fail("ran out of memory; lower `analysis.budget` in stockade.toml");
  });

  flow::Program Program;
  if (!flow::load(Program, Arguments[1]) || Program.Functions.empty())
    fail("cannot read its input");
  solver::slice(Program);
  solver::Analysis Solved(Program);
  Solved.run();

  solver::Placing Placed(Solved);
  flow::Verdict Verdict;
  Verdict.Variants = solver::findVariants(Solved, Placed);
  Verdict.Callbacks.assign(Solved.Callbacks.begin(), Solved.Callbacks.end());
  Verdict.Steps = Solved.Heap.graph().steps();
  Placed.describe(Verdict);
  if (Program.WantsPredictions)
    solver::predict(Solved, Verdict);
  if (!flow::save(Verdict, Arguments[2]))
    fail("cannot write its result");
  // Taking the graph apart would take a good part of the time spent building
  // it.
  std::_Exit(EXIT_SUCCESS);
}
