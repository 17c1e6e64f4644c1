// The solver's answer: a class for each object, the classes that each write may
// reach, and the targets of each call through a pointer.

#ifndef STOCKADE_FLOW_VERDICT_H
#define STOCKADE_FLOW_VERDICT_H

#include "flow/Flow.h"

#include "abi/Abi.h"

#include <compare>

namespace stockade::flow {

using abi::Class;

inline constexpr uint32_t NoArena = UINT32_MAX;

/// A set of classes.
struct Classes {
  uint8_t Bits = 0;

  static Classes only(Class It) {
    return {static_cast<uint8_t>(1U << static_cast<unsigned>(It))};
  }
  Classes with(Class It) const {
    return {static_cast<uint8_t>(Bits | only(It).Bits)};
  }
  bool has(Class It) const { return (Bits & only(It).Bits) != 0; }
  auto operator<=>(const Classes &) const = default;
  void fields(auto &&Visit) { Visit(Bits); }
};

/// Why an object is not safe.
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
  /// Untrusted code may read past its end. The last two make an object held,
  /// and all the others unsafe.
  Indexed,
  /// A suspect pointer may write or free it.
  Suspect,
};

/// Whether the cause makes an object held.
inline bool holds(Cause Why) { return Why >= Cause::Indexed; }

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

/// What became of a global, or of the object that a site allocates in one
/// calling context.
struct Placement {
  /// The default point for a global.
  Point Allocation;
  bool IsHeap = false;
  Class In = Class::Safe;
  Reason Because;
  /// As in an Allocation.
  uint32_t Arena = NoArena;

  void fields(auto &&Visit) { Visit(Allocation, IsHeap, In, Because, Arena); }
};

/// The call at `Where` goes to variant number `Callee`, if its target is that
/// variant's function.
struct Redirect {
  Site Where = NoSite;
  uint32_t Callee = 0;

  auto operator<=>(const Redirect &) const = default;
  void fields(auto &&Visit) { Visit(Where, Callee); }
};

/// The site allocates from this class.
struct Allocation {
  Site Where = NoSite;
  Class In = Class::Safe;
  /// For a heap object: the arena that it needs, or for an unsafe one the
  /// innermost choice of its context. Otherwise NoArena.
  uint32_t Arena = NoArena;

  auto operator<=>(const Allocation &) const = default;
  void fields(auto &&Visit) { Visit(Where, In, Arena); }
};

/// The site may write or free only these classes.
struct Access {
  Site Where = NoSite;
  Classes Allowed;
  /// A correct run aims it only at the unsafe region, and so at no static and
  /// no mapping.
  bool IsInRegion = false;
  /// It is meant for an object in the arena `protected`, among others.
  bool EntersProtected = false;

  void fields(auto &&Visit) {
    Visit(Where, Allowed, IsInRegion, EntersProtected);
  }
};

/// What a call through a pointer may reach.
struct IndirectCall {
  static constexpr uint32_t NoPool = UINT32_MAX;

  Site Where = NoSite;
  /// The numbers of functions.
  std::vector<uint32_t> Targets = {};
  /// If the pointer may come from the blob: the pool of its further targets.
  uint32_t Pool = NoPool;
  bool MayBeForeign = false;
  /// The pointer may be suspect or untrusted, so the call needs a check.
  bool IsSuspect = false;

  void fields(auto &&Visit) {
    Visit(Where, Targets, Pool, MayBeForeign, IsSuspect);
  }
};

/// One way in which a function has to be compiled.
struct Variant {
  uint32_t Function = 0;
  /// This variant keeps the function's symbol and address.
  bool IsOriginal = false;
  /// A site that is not listed allocates safe memory.
  std::vector<Allocation> Allocations = {};
  /// A site that is not listed may write any class.
  std::vector<Access> Accesses = {};
  std::vector<IndirectCall> IndirectCalls = {};
  std::vector<Redirect> Redirects = {};
  /// The sites of the Vouch statements whose pointers are trusted, in order.
  std::vector<Site> Vouched = {};

  void fields(auto &&Visit) {
    Visit(Function, IsOriginal, Allocations, Accesses, IndirectCalls, Redirects,
          Vouched);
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
  /// The merged functions that fit one kind of call. Thousands of calls may
  /// share a pool.
  std::vector<std::vector<uint32_t>> Pools;
  /// One for each global.
  std::vector<Placement> Globals;
  /// Functions that libc calls back.
  std::vector<uint32_t> Callbacks;
  /// Every heap object, and every stack object that is not safe.
  std::vector<Placement> Placements;
  std::vector<Breach> Breaches;
  uint64_t Steps = 0;
  /// Objects were merged so as to keep to the budget.
  bool IsOutOfBudget = false;
  std::vector<Prediction> Predictions;
  std::vector<Point> Merged;

  void fields(auto &&Visit) {
    Visit(Variants, Pools, Globals, Callbacks, Placements, Breaches, Steps,
          IsOutOfBudget, Predictions, Merged);
  }
};

} // namespace stockade::flow

#endif
