#include "flow/Line.h"

#include <cctype>

namespace stockade::flow {

Line::Line(std::string_view Path, size_t Number, std::string_view Text)
    : Path(Path), Number(Number) {
  constexpr std::string_view Punctuation = "(){},=";
  bool IsInWord = false;
  for (char Each : Text.substr(0, Text.find(';'))) {
    bool IsSpace = std::isspace(static_cast<unsigned char>(Each));
    bool StandsAlone = Punctuation.find(Each) != Punctuation.npos;
    if (IsInWord && !IsSpace && !StandsAlone)
      Words.back() += Each;
    else if (!IsSpace)
      Words.emplace_back(1, Each);
    IsInWord = !IsSpace && !StandsAlone;
  }
}

void Line::fail(const std::string &Problem) const {
  throw ReadError(std::string(Path) + ":" + std::to_string(Number) + ": " +
                  Problem);
}

void Line::failExpecting(const std::string &Wanted) const {
  fail("expected " + Wanted + ", but " +
       (atEnd() ? "the line ends" : "found `" + Words[Next] + "`"));
}

std::string_view Line::peek() const {
  return atEnd() ? std::string_view() : Words[Next];
}

std::string Line::take(const std::string &Wanted) {
  if (atEnd())
    failExpecting(Wanted);
  return Words[Next++];
}

bool Line::skip(std::string_view Word) {
  bool IsNext = peek() == Word;
  Next += IsNext;
  return IsNext;
}

void Line::expect(std::string_view Word) {
  if (!skip(Word))
    failExpecting("`" + std::string(Word) + "`");
}

void Line::expectEnd() const {
  if (!atEnd())
    failExpecting("an attribute or the end of the line");
}

std::string Line::takeName(char Sigil, const std::string &Wanted) {
  if (peek().size() < 2 || !peek().starts_with(Sigil))
    failExpecting(Wanted);
  return Words[Next++].substr(1);
}

std::string Line::unescape(std::string_view Word) const {
  std::string Name;
  for (size_t At = 0; At < Word.size(); ++At) {
    if (Word[At] != '\\') {
      Name += Word[At];
      continue;
    }
    if (At + 2 >= Word.size())
      fail("`\\` takes two hexadecimal digits");
    Name += static_cast<char>(toNumber<uint8_t>(Word.substr(At + 1, 2), 16));
    At += 2;
  }
  return Name;
}

} // namespace stockade::flow
