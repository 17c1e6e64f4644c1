// The pointer flow of a whole-program LLVM module, and the way back from a
// verdict's numbers to the IR.

#ifndef STOCKADE_MODEL_MODEL_H
#define STOCKADE_MODEL_MODEL_H

#include "flow/Verdict.h"

#include "llvm/IR/InstrTypes.h"
#include "llvm/IR/Module.h"

namespace stockade::model {

struct Site {
  enum class Role : uint8_t {
    /// Allocates an object.
    Object,
    /// Writes through its only pointer.
    Write,
    /// A libc call that writes through argument `Operand`, or in some other way
    /// if it has no such argument.
    ArgumentWrite,
    Call,
    /// `Operand` is a function that will be called on this site's behalf, or a
    /// vtable that holds one at `TableOffset`.
    Handover,
    /// A `spans` mark that names a container.
    Range,
    /// Is only named in explanations.
    Note,
  };

  llvm::Instruction *At;
  Role Does;
  unsigned Operand = 0;
  std::optional<uint64_t> TableOffset = std::nullopt;
  /// For a call through a pointer.
  bool MayHaveCAbi = false;
};

/// Globals of the model that the program does not have.
enum PseudoGlobal : uint8_t {
  /// Holds the exceptions in flight.
  Exceptions,
  /// Holds the values of `pthread_setspecific`.
  ThreadKeys,
  /// Holds what std has written to files, pipes and sockets.
  SentBySysroot,
  /// Stands for all text that is written to a formatter.
  FormattedText,
  /// Stands for the formatter in calls that Formatting.cpp makes up.
  AnyFormatter,
  PseudoGlobalCount,
};

struct Settings {
  /// Crates whose calls of libc are trusted.
  llvm::ArrayRef<std::string> Trusted;
};

struct Model {
  flow::Program Program;
  /// These three are indexed like the program's functions and globals, and are
  /// null where the model has made one up.
  std::vector<llvm::Function *> Functions;
  std::vector<std::vector<Site>> Sites;
  std::vector<llvm::GlobalVariable *> Globals;
  /// Direct calls of foreign code whose effects are unknown.
  std::vector<llvm::CallBase *> ForeignCalls;
  /// Functions that foreign code may call, besides those that the solver finds.
  std::vector<llvm::Function *> Callbacks;
  /// Inline assembly that may write memory.
  std::vector<llvm::CallBase *> WritingAssembly;
};

/// The index in the initialiser of a vtable of the entry at \p Offset.
std::optional<unsigned> tableEntry(const llvm::GlobalVariable &Table,
                                   uint64_t Offset);

/// Does not change \p M.
Model build(llvm::Module &M, const Settings &How);

} // namespace stockade::model

#endif
