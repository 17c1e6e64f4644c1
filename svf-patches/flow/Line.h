// One line of the text form, as the parser takes its words from left to right.

#ifndef STOCKADE_FLOW_LINE_H
#define STOCKADE_FLOW_LINE_H

#include "flow/Text.h"

#include <charconv>
#include <string_view>

namespace stockade::flow {

class Line {
public:
  /// \p Path has to outlive the line.
  Line(std::string_view Path, size_t Number, std::string_view Text);

  [[noreturn]] void fail(const std::string &Problem) const;
  /// Says that the next word is not \p Wanted.
  [[noreturn]] void failExpecting(const std::string &Wanted) const;

  bool atEnd() const { return Next == Words.size(); }
  /// The next word, which is empty at the end.
  std::string_view peek() const;
  std::string take(const std::string &Wanted);
  /// Takes the next word if it is \p Word.
  bool skip(std::string_view Word);
  void expect(std::string_view Word);
  void expectEnd() const;
  /// Takes \p Sigil and a name as one word, and returns the name.
  std::string takeName(char Sigil, const std::string &Wanted);
  /// The inverse of `escape`.
  std::string unescape(std::string_view Word) const;

  template <typename T> T toNumber(std::string_view Word, int Base = 10) const {
    T Result{};
    auto [End, Error] = std::from_chars(Word.begin(), Word.end(), Result, Base);
    if (Error != std::errc() || End != Word.end())
      fail("`" + std::string(Word) + "` is not a number that fits here");
    return Result;
  }

private:
  std::string_view Path;
  size_t Number;
  std::vector<std::string> Words;
  size_t Next = 0;
};

} // namespace stockade::flow

#endif
