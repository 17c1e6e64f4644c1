// The text form of a flow and of a verdict, for people and for tests. The
// compiler uses File.h. docs/solver.md describes the form.

#ifndef STOCKADE_FLOW_TEXT_H
#define STOCKADE_FLOW_TEXT_H

#include "flow/Names.h"

#include <iosfwd>
#include <stdexcept>

namespace stockade::flow {

struct NamedProgram {
  Program Whole;
  Names Chosen;
};

/// Its message starts with the file's name and, for a text, the line's number.
struct ReadError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Reads a flow in either form, or throws a ReadError.
NamedProgram read(const std::string &Path);

/// Reading the result gives \p Whole again.
void print(std::ostream &Out, const Program &Whole, const Speller &Spell);
void print(std::ostream &Out, const Verdict &Result, const Speller &Spell);

} // namespace stockade::flow

#endif
