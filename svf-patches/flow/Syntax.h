// The words of the text form, which its parser and its printer share.
//
// Each `attributes` calls Visit(name, field, default) for the fields that are
// written as `name=value`, or as `name` alone if they are flags. It unpacks the
// whole structure, so it stops compiling when Flow.h gains a field.

#ifndef STOCKADE_FLOW_SYNTAX_H
#define STOCKADE_FLOW_SYNTAX_H

#include "flow/Flow.h"

#include <algorithm>
#include <array>
#include <string_view>

namespace stockade::flow::syntax {

struct Form {
  Op Kind;
  std::string_view Keyword;
  /// The statement is written `Target = Keyword ...`.
  bool Defines;
  /// What follows the keyword. S is Source, T is Target, G and F are Index as a
  /// global and as a function, P is the arguments and the results, and each
  /// other letter stands for the word that `filler` gives.
  std::string_view Operands;
};

inline constexpr std::array Forms{
    Form{Op::Slot, "slot", true, ""},
    Form{Op::Heap, "heap", true, ""},
    Form{Op::Global, "global", true, "G"},
    Form{Op::Function, "function", true, "F"},
    Form{Op::Shift, "shift", true, "S"},
    Form{Op::Copy, "copy", false, "SiT"},
    Form{Op::Load, "load", true, "S"},
    Form{Op::Store, "store", false, "TiS"},
    Form{Op::Move, "move", false, "SiT"},
    Form{Op::Lend, "lend", true, "S"},
    Form{Op::Untrust, "untrust", true, "S"},
    Form{Op::Suspect, "suspect", true, "S"},
    Form{Op::Write, "write", false, "S"},
    Form{Op::Index, "index", false, "S"},
    Form{Op::Vouch, "vouch", false, "S"},
    Form{Op::Escape, "escape", false, "S"},
    Form{Op::Expose, "expose", false, "S"},
    Form{Op::External, "external", true, ""},
    Form{Op::Unknown, "unknown", true, ""},
    Form{Op::Rebuilt, "rebuilt", true, ""},
    Form{Op::Field, "field", true, "GoS"},
    Form{Op::StandIn, "stand-in", false, "GfS"},
    Form{Op::Protect, "protect", false, "S"},
    Form{Op::Call, "call", false, "FP"},
    Form{Op::Dispatch, "dispatch", false, "SP"},
};

inline const Form &formOf(Op Kind) {
  auto Found = std::ranges::find(Forms, Kind, &Form::Kind);
  return Forms.at(Found - Forms.begin());
}

constexpr std::string_view filler(char Letter) {
  return Letter == 'i' ? "into" : Letter == 'o' ? "of" : "for";
}

/// In the order of the enumerators.
inline constexpr std::array<std::string_view, 5> DispatchNames{
    "pointer", "virtual", "implied", "foreign", "callback"};

/// Enough that a text which says nothing of it is analysed thoroughly.
inline constexpr uint64_t AmpleBudget = 1'000'000'000;

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

void attributes(Is<Program> auto &Item, auto &&Visit) {
  auto &[Name, Budget, Globals, Functions, WantsRoutes, WantsPredictions,
         IsLibrary] = Item;
  Visit("name", Name, "");
  Visit("budget", Budget, AmpleBudget);
  Visit("routes", WantsRoutes, false);
  Visit("predictions", WantsPredictions, false);
  Visit("library", IsLibrary, false);
}

void attributes(Is<Global> auto &Item, auto &&Visit) {
  auto &[Size, IsConstant, StandsForReading, IsOwn] = Item;
  Visit("size", Size, 0U);
  Visit("constant", IsConstant, false);
  Visit("stands-for-reading", StandsForReading, false);
  Visit("own", IsOwn, false);
}

void attributes(Is<Function> auto &Item, auto &&Visit) {
  auto &[Name, Parameters, Results, Values, Signature, IsEntry, IsAddressTaken,
         IsForeign, HasCAbi, IsFailure, MakesError, TableOffsets, Body] = Item;
  Visit("signature", Signature, 0U);
  Visit("entry", IsEntry, false);
  Visit("address-taken", IsAddressTaken, false);
  Visit("foreign", IsForeign, false);
  Visit("c-abi", HasCAbi, false);
  Visit("failure", IsFailure, false);
  Visit("makes-error", MakesError, false);
  Visit("table-offsets", TableOffsets, std::vector<int64_t>());
}

void attributes(Is<Statement> auto &Item, auto &&Visit) {
  auto &[Kind, Target, Source, Offset, Stride, MayLeave, Size, Index, Where,
         How, IsOwn, IsMapping, Arena, Arguments, Results] = Item;
  Visit("offset", Offset, 0);
  Visit("stride", Stride, 0U);
  Visit("may-leave", MayLeave, false);
  Visit("size", Size, Kind == Op::Load || Kind == Op::Store ? WordSize : 0);
  if (Kind == Op::Dispatch)
    Visit("signature", Index, 0U);
  Visit("how", How, Dispatch::Pointer);
  Visit("own", IsOwn, false);
  Visit("mapping", IsMapping, false);
  Visit("arena", Arena, 0U);
}

} // namespace stockade::flow::syntax

#endif
