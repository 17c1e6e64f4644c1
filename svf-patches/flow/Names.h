// What the text form calls the parts of a flow. A flow itself names only its
// functions, so whatever has no name here goes by its number.

#ifndef STOCKADE_FLOW_NAMES_H
#define STOCKADE_FLOW_NAMES_H

#include "flow/Verdict.h"

#include <map>

namespace stockade::flow {

struct Names {
  /// The names that a text chose, without their sigils.
  using Table = std::map<uint32_t, std::string>;
  Table Globals;
  /// For each function.
  std::map<uint32_t, Table> Values, Sites;
};

/// Spells the parts of one program as the text form does.
class Speller {
public:
  Speller(const Program &Whole, const Names &Chosen)
      : Whole(Whole), Chosen(Chosen) {}

  std::string function(uint32_t Number) const;
  std::string global(uint32_t Number) const;
  std::string value(uint32_t Function, Value Number) const;
  std::string site(uint32_t Function, Site Number) const;
  /// A function and one of its sites, or a global.
  std::string point(Point At) const;

private:
  const Program &Whole;
  const Names &Chosen;
};

/// Makes one word of a symbol's name, with `\` and two hexadecimal digits for
/// each character that the text form uses for something else.
std::string escape(const std::string &Name);

} // namespace stockade::flow

#endif
