// A program's pointer flow, which the compiler hands to the solver's process.
// Verdict.h has the answer. Neither LLVM nor SVF appears in the two files.
// docs/analysis.md explains the model.

#ifndef STOCKADE_FLOW_FLOW_H
#define STOCKADE_FLOW_FLOW_H

#include <cstdint>
#include <string>
#include <vector>

namespace stockade::flow {

/// A set of pointers, local to a function. The parameters come first, then the
/// results.
using Value = int32_t;
inline constexpr Value NoValue = -1;

/// An instruction on which the verdict may have something to say.
using Site = uint32_t;
inline constexpr Site NoSite = UINT32_MAX;

inline constexpr uint64_t WordSize = 8;

/// Below, `At` stands for `Source` plus `Offset` plus any multiple of `Stride`.
/// `Target` is defined once, ahead of its uses, except by Copy and by calls.
enum class Op : uint8_t {
  Slot,     ///< Target = a new stack object of Size bytes, 0 if unknown
  Heap,     ///< Target = a new heap object
  Global,   ///< Target = global number Index
  Function, ///< Target = function number Index
  Shift,    ///< Target = At
  Copy,     ///< Target includes At
  Load,     ///< Target = the Size bytes at At
  Store,    ///< the Size bytes at At include Target
  Move,     ///< copies Size bytes, 0 if unbounded, from Source to Target
  Untrust,  ///< Target = Source, as an untrusted pointer
  Suspect,  ///< Target = Source, as a suspect pointer
  Write,    ///< Site writes or frees through Source
  Index,    ///< Site moves Source by an offset that nothing tests
  Vouch,    ///< Site gains if Source is a trusted pointer
  Escape,   ///< foreign code gets Source
  Expose,   ///< Source may come back as an integer of unknown origin
  External, ///< Target = memory that the program did not define
  Unknown,  ///< Target comes from foreign code or from an unknown integer
  Rebuilt,  ///< trusted code makes Target from an unknown integer
  Field,    ///< Target = global number Index, as untrusted as Source is
  StandIn,  ///< global number Index stands for the objects of Source
  Protect, ///< Site demands that Source, and all that it reaches, be safe. With
           ///< a Size, it is plain data and reaches nothing
  Call,    ///< calls function number Index
  Dispatch, ///< calls Source, whose signature is number Index
  Lend,     ///< Target = Source, through which only Size bytes are reached
};

/// How a Dispatch finds and treats its targets.
enum class Dispatch : uint8_t {
  Pointer,
  /// The target is the entry at `Offset` of a vtable.
  Virtual,
  /// As Virtual, but it cannot be redirected to a clone.
  Implied,
  /// The pointer has a C ABI, so its target may be foreign.
  Foreign,
  /// libc makes the call, with the arguments in any order.
  Callback,
};

struct Statement {
  Op Kind = Op::Copy;
  Value Target = NoValue;
  Value Source = NoValue;
  int64_t Offset = 0;
  uint64_t Stride = 0;
  /// At may lie outside its object, to come back later.
  bool MayLeave = false;
  uint64_t Size = 0;
  uint32_t Index = 0;
  Site Where = NoSite;
  Dispatch How = Dispatch::Pointer;
  /// A call written in the user's own workspace, or a Lend from its structs.
  bool IsOwn = false;
  /// A heap object that comes from mmap, and so is not in the unsafe region.
  bool IsMapping = false;
  /// The arena for the heap objects of the crate that wrote a call or a Heap,
  /// or 0 to leave the choice to the caller.
  uint32_t Arena = 0;
  std::vector<Value> Arguments = {};
  std::vector<Value> Results = {};

  void fields(auto &&Visit) {
    Visit(Kind, Target, Source, Offset, Stride, MayLeave, Size, Index, Where,
          How, IsOwn, IsMapping, Arena, Arguments, Results);
  }
};

struct Function {
  std::string Name;
  uint32_t Parameters = 0, Results = 0, Values = 0, Signature = 0;
  /// Runs without a call that the program shows.
  bool IsEntry = false;
  bool IsAddressTaken = false;
  /// Has no body that we can see.
  bool IsForeign = false;
  /// Foreign code that gets its address may call it.
  bool HasCAbi = false;
  /// Reports a panic or aborts.
  bool IsFailure = false;
  /// Most likely returns a boxed error. All its contexts share its objects,
  /// since hundreds of errors may meet in a parser's result.
  bool MakesError = false;
  /// The offsets at which constants hold its address.
  std::vector<int64_t> TableOffsets;
  std::vector<Statement> Body;

  void fields(auto &&Visit) {
    Visit(Name, Parameters, Results, Values, Signature, IsEntry, IsAddressTaken,
          IsForeign, HasCAbi, IsFailure, MakesError, TableOffsets, Body);
  }
};

struct Global {
  /// 0 if unknown.
  uint64_t Size = 0;
  /// Nothing but its initialiser writes it, so it is never merged.
  bool IsConstant = false;
  /// A correct run writes nothing that it stands for through it.
  bool StandsForReading = false;
  /// The user's own workspace names it.
  bool IsOwn = false;

  void fields(auto &&Visit) {
    Visit(Size, IsConstant, StandsForReading, IsOwn);
  }
};

struct Program {
  std::string Name;
  uint64_t Budget = 0;
  std::vector<Global> Globals;
  std::vector<Function> Functions;
  /// Ask for the parts of the verdict that a plain build does not need.
  bool WantsRoutes = false, WantsPredictions = false;
  /// Its host may be written in Rust, and so call or provide any function.
  bool IsLibrary = false;

  void fields(auto &&Visit) {
    Visit(Name, Budget, Globals, Functions, WantsRoutes, WantsPredictions,
          IsLibrary);
  }
};

} // namespace stockade::flow

#endif
