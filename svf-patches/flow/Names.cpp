#include "flow/Names.h"

#include <cctype>
#include <string_view>

namespace stockade::flow {

static std::string nameIn(const Names::Table &Table, uint32_t Number) {
  auto Entry = Table.find(Number);
  return Entry == Table.end() ? std::to_string(Number) : Entry->second;
}

static std::string nameIn(const std::map<uint32_t, Names::Table> &Tables,
                          uint32_t Function, uint32_t Number) {
  auto Entry = Tables.find(Function);
  return Entry == Tables.end() ? std::to_string(Number)
                               : nameIn(Entry->second, Number);
}

std::string Speller::function(uint32_t Number) const {
  const std::string &Name = Whole.Functions[Number].Name;
  return Name.empty() ? "#" + std::to_string(Number) : escape(Name);
}

std::string Speller::global(uint32_t Number) const {
  return "@" + nameIn(Chosen.Globals, Number);
}

std::string Speller::value(uint32_t Function, Value Number) const {
  return Number == NoValue ? "_"
                           : "%" + nameIn(Chosen.Values, Function, Number);
}

std::string Speller::site(uint32_t Function, Site Number) const {
  return Number == NoSite ? "" : "!" + nameIn(Chosen.Sites, Function, Number);
}

std::string Speller::point(Point At) const {
  if (At.Where != NoSite && At == Point::global(At.Where))
    return global(At.Where);
  return function(At.Function) + site(At.Function, At.Where);
}

std::string escape(const std::string &Name) {
  constexpr std::string_view Plain = "_.$-", Digits = "0123456789abcdef";
  std::string Word;
  for (char Each : Name) {
    auto Byte = static_cast<unsigned char>(Each);
    if (std::isalnum(Byte) || Plain.find(Each) != Plain.npos)
      Word += Each;
    else
      Word += {'\\', Digits[Byte / 16], Digits[Byte % 16]};
  }
  return Word;
}

} // namespace stockade::flow
