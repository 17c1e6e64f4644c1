// The whole interface between the compiler and the solver's process: a
// program's pointer flow goes in, and a verdict on each function comes out.
// Neither LLVM nor SVF appears here. docs/analysis.md explains the model.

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
  Write,    ///< Site writes or frees through Source
  Escape,   ///< foreign code gets Source
  Expose,   ///< Source may come back as an integer of unknown origin
  External, ///< Target = memory that the program did not define
  Unknown,  ///< Target comes from foreign code or from an unknown integer
  Field,    ///< Target = global number Index, as untrusted as Source is
  StandIn,  ///< global number Index stands for the objects of Source
  Protect,  ///< Site demands that Source, and all that it reaches, be safe
  Call,     ///< calls function number Index
  Dispatch, ///< calls Source, whose signature is number Index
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
  /// A call written in the user's own workspace.
  bool IsOwn = false;
  /// A heap object that comes from mmap, and so is not in the unsafe region.
  bool IsMapping = false;
  std::vector<Value> Arguments = {};
  std::vector<Value> Results = {};

  void fields(auto &&Visit) {
    Visit(Kind, Target, Source, Offset, Stride, MayLeave, Size, Index, Where,
          How, IsOwn, IsMapping, Arguments, Results);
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
  /// The offsets at which constants hold its address.
  std::vector<int64_t> TableOffsets;
  std::vector<Statement> Body;

  void fields(auto &&Visit) {
    Visit(Name, Parameters, Results, Values, Signature, IsEntry, IsAddressTaken,
          IsForeign, HasCAbi, IsFailure, TableOffsets, Body);
  }
};

struct Global {
  /// 0 if unknown.
  uint64_t Size = 0;
  /// Nothing but its initialiser writes it, so it is never merged.
  bool IsConstant = false;
  /// A correct run writes nothing that it stands for through it.
  bool StandsForReading = false;

  void fields(auto &&Visit) { Visit(Size, IsConstant, StandsForReading); }
};

struct Program {
  std::string Name;
  uint64_t Budget = 0;
  std::vector<Global> Globals;
  std::vector<Function> Functions;
  /// Ask for the parts of the verdict that a plain build does not need.
  bool WantsRoutes = false, WantsPredictions = false;

  void fields(auto &&Visit) {
    Visit(Name, Budget, Globals, Functions, WantsRoutes, WantsPredictions);
  }
};

/// Why an object is in unsafe memory.
enum class Cause : uint8_t {
  None,
  /// An untrusted pointer may write or free it.
  Written,
  /// Foreign code may reach it.
  Foreign,
  /// Its address was turned into an integer that the analysis cannot follow.
  Exposed,
  /// One pointer may reach it and more other objects than the analysis follows.
  Crowded,
  /// It is stored among the objects that the analysis has merged.
  Merged,
};

/// A site of some function.
struct Point {
  uint32_t Function = 0;
  Site Where = NoSite;

  /// The first function has no sites, which leaves its points to the globals.
  static Point global(uint32_t Number) { return {0, Number}; }
  auto operator<=>(const Point &) const = default;
  void fields(auto &&Visit) { Visit(Function, Where); }
};

struct Reason {
  Cause Why = Cause::None;
  /// The calls that lead to the allocation, the innermost first.
  std::vector<Point> Context;
  /// The write, or the call or cast that let the object out.
  Point Use;
  /// For a write, the unsafe operation that made its pointer untrusted.
  Point Origin;
  /// The fewest calls and returns that carry it from its allocation to there.
  std::vector<Point> Route = {};

  void fields(auto &&Visit) { Visit(Why, Context, Use, Origin, Route); }
};

/// What became of the object that a site allocates, in one calling context.
struct Placement {
  Point Allocation;
  bool IsHeap = false;
  Reason Because;

  void fields(auto &&Visit) { Visit(Allocation, IsHeap, Because); }
};

/// The call at `Where` goes to variant number `Callee`, if its target is that
/// variant's function.
struct Redirect {
  Site Where = NoSite;
  uint32_t Callee = 0;

  auto operator<=>(const Redirect &) const = default;
  void fields(auto &&Visit) { Visit(Where, Callee); }
};

/// One way in which a function has to be compiled.
struct Variant {
  uint32_t Function = 0;
  /// This variant keeps the function's symbol and address.
  bool IsOriginal = false;
  /// Objects that are unsafe, writes to check and calls to gate.
  std::vector<Site> Affected;
  std::vector<Redirect> Redirects;
  /// The checked writes that a correct run aims only at the unsafe region.
  std::vector<Site> InRegion;

  void fields(auto &&Visit) {
    Visit(Function, IsOriginal, Affected, Redirects, InRegion);
  }
};

/// An object that a Protect demands to be safe, and that is not.
struct Breach {
  Point Demand;
  Placement Object;

  void fields(auto &&Visit) { Visit(Demand, Object); }
};

/// The allocation sites and globals that a write may hit, in any context. The
/// default point stands for all the merged ones.
struct Prediction {
  Point Write;
  std::vector<Point> Targets;

  void fields(auto &&Visit) { Visit(Write, Targets); }
};

struct Verdict {
  std::vector<Variant> Variants;
  /// One for each global.
  std::vector<Reason> Globals;
  /// Functions that libc calls back.
  std::vector<uint32_t> Callbacks;
  /// Every heap object, and every stack object that is unsafe.
  std::vector<Placement> Placements;
  std::vector<Breach> Breaches;
  uint64_t Steps = 0;
  std::vector<Prediction> Predictions;
  std::vector<Point> Merged;

  void fields(auto &&Visit) {
    Visit(Variants, Globals, Callbacks, Placements, Breaches, Steps,
          Predictions, Merged);
  }
};

} // namespace stockade::flow

#endif
