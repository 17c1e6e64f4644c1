// The solver's program: reads a program's pointer flow, solves it and writes
// the verdict. It is a process of its own so that SVF, which is under the AGPL,
// never enters the compiler or a user's binary.

#include "flow/File.h"
#include "flow/Text.h"
#include "solver/Predictions.h"
#include "solver/PrintSets.h"
#include "solver/Slicing.h"
#include "solver/Variants.h"

#include <charconv>
#include <cstdlib>
#include <iostream>
#include <new>

using namespace stockade;

static constexpr const char *Usage = R"(takes one of these:
  FLOW VERDICT          solve, and write the verdict in binary
  --verdict FLOW        solve, and print the verdict
  --sets FLOW           solve, and print what each value may point to
  --text FLOW           print the flow
  --binary FLOW OUTPUT  write the flow in binary
FLOW is text or binary. `--set NAME=NUMBER` changes a threshold.)";

[[noreturn]] static void fail(std::string_view Message) {
  std::cerr << "stockade: the solver " << Message << '\n';
  std::_Exit(EXIT_FAILURE);
}

/// Taking the graph apart would take a good part of the time spent building it.
[[noreturn]] static void finish(bool IsWritten) {
  if (!IsWritten || !std::cout.flush())
    fail("cannot write its result");
  std::_Exit(EXIT_SUCCESS);
}

static void set(solver::Tuning &Tuned, std::string_view Setting) {
  std::string Known;
  bool IsSet = false;
  Tuned.fields([&](const std::string &Name, uint64_t &Field) {
    Known += "\n  " + Name + "=" + std::to_string(Field);
    if (!Setting.starts_with(Name + "="))
      return;
    uint32_t Number = 0;
    auto [End, Error] = std::from_chars(Setting.begin() + Name.size() + 1,
                                        Setting.end(), Number);
    IsSet = Error == std::errc() && End == Setting.end();
    Field = Number;
  });
  if (!IsSet)
    fail("cannot set `" + std::string(Setting) + "`; it has:" + Known);
}

namespace {

struct Command {
  /// The option that says what to do, which the compiler leaves out.
  std::string Action;
  std::vector<std::string> Files;
  solver::Tuning Tuned;
};

} // namespace

static Command parseCommand(std::span<char *> Words) {
  Command Given;
  for (size_t Index = 0; Index < Words.size(); ++Index) {
    std::string Word = Words[Index];
    if (Word == "--set" && Index + 1 < Words.size())
      set(Given.Tuned, Words[++Index]);
    else if (!Word.starts_with("-"))
      Given.Files.push_back(Word);
    else if (!std::exchange(Given.Action, Word).empty())
      fail(Usage);
  }
  const std::map<std::string, size_t> FilesTaken{
      {"", 2}, {"--verdict", 1}, {"--sets", 1}, {"--text", 1}, {"--binary", 2}};
  auto Entry = FilesTaken.find(Given.Action);
  if (Entry == FilesTaken.end() || Entry->second != Given.Files.size())
    fail(Usage);
  return Given;
}

static flow::NamedProgram readFlow(const std::string &Path) {
  try {
    return flow::read(Path);
  } catch (const flow::ReadError &Error) {
    fail(std::string("cannot read its input: ") + Error.what());
  }
}

/// The compiler deletes the flow that it passes, so this is how to get one.
static void saveIfAsked(flow::Program &Program) {
  const char *Folder = std::getenv("STOCKADE_SAVE_FLOW");
  if (!Folder || !*Folder)
    return;
  std::string Path = Folder + ("/" + flow::escape(Program.Name) + ".flow");
  if (!flow::save(Program, Path))
    fail("cannot write " + Path);
}

int main(int Count, char **Arguments) {
  Command Given = parseCommand({Arguments + 1, Arguments + Count});
  std::set_new_handler([] {
    fail("ran out of memory; lower `analysis.budget` in stockade.toml");
  });
  auto [Program, Chosen] = readFlow(Given.Files.front());
  flow::Speller Spell(Program, Chosen);

  if (Given.Action.empty())
    saveIfAsked(Program);
  if (Given.Action == "--binary")
    finish(flow::save(Program, Given.Files.back()));
  if (Given.Action == "--text") {
    flow::print(std::cout, Program, Spell);
    finish(true);
  }
  solver::adoptCalls(Program);
  if (Given.Action == "--sets") {
    // Not sliced, which would empty the sets that the verdict does not need.
    solver::Analysis Solved(Program, Given.Tuned);
    Solved.KeepsValues = true;
    Solved.run();
    solver::printSets(std::cout, Solved, Spell);
    finish(true);
  }

  solver::slice(Program);
  solver::Analysis Solved(Program, Given.Tuned);
  Solved.run();

  solver::Holding Held(Solved);
  solver::Placing Placed(Solved, &Held);
  flow::Verdict Verdict;
  Verdict.Variants = solver::findVariants(Solved, Placed);
  Verdict.Pools = Solved.Pools;
  Verdict.Callbacks.assign(Solved.Callbacks.begin(), Solved.Callbacks.end());
  Verdict.Steps = Solved.Heap.graph().steps();
  Verdict.IsOutOfBudget = Solved.isOutOfBudget();
  Placed.describe(Verdict);
  if (Program.WantsPredictions)
    solver::predict(Solved, Verdict);
  if (Given.Action.empty())
    finish(flow::save(Verdict, Given.Files.back()));
  flow::print(std::cout, Verdict, Spell);
  finish(true);
}
