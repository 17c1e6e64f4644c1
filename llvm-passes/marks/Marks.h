// The marks by which unsafety travels in LLVM IR. Each is a call of a function
// named `stockade.KIND.CRATE`, after the crate that wrote the operation. The
// optimiser cannot see through a call, so it has to keep every use of the
// result.

#ifndef STOCKADE_MARKS_MARKS_H
#define STOCKADE_MARKS_MARKS_H

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

#include <optional>

namespace stockade {

enum class MarkKind : std::uint8_t {
  /// `ptr (ptr)`: the result is an untrusted pointer.
  Untrusted,
  /// `void (ptr, offset, stride, ...)`: the pointers stored there are
  /// untrusted.
  Contents,
  /// `ptr (ptr)`: the result is a callee that may be foreign code.
  Foreign,
  /// `i64 (i64)`: the program turned a pointer into this integer.
  Address,
  /// `ptr (ptr)`: the program made this pointer from an integer.
  FromAddress,
  /// `void (ptr)`: the pointers stored there are read as plain numbers.
  ToBytes,
  /// `void (ptr)`: plain numbers that are stored there are read as pointers.
  FromBytes,
  /// `ptr (ptr)`: the result points to a variable that a coroutine keeps. This
  /// kind and the next two name a field in place of a crate.
  Saved,
  /// `ptr (ptr)`: the result points to the value in an `Arc` or an `Rc`.
  Shared,
  /// `void (ptr)`: that value is also reached without a mark.
  Recast,
};

struct Mark {
  MarkKind Kind;
  llvm::StringRef Crate;
};

/// Whether marks of this kind speak of the memory that their operand points to.
inline bool isAboutPointee(MarkKind Kind) {
  return Kind == MarkKind::Contents || Kind == MarkKind::ToBytes ||
         Kind == MarkKind::FromBytes;
}

struct MarkedPosition {
  uint64_t Offset, Stride;
};

std::string nameOf(Mark What);
/// Reads `KIND.CRATE`.
std::optional<Mark> parseMark(llvm::StringRef Name);
std::optional<Mark> markOf(const llvm::Function &Callee);
std::optional<Mark> markOf(const llvm::Value &Call);
bool isMark(const llvm::Value &Call, MarkKind Kind);

llvm::CallInst *createMark(llvm::IRBuilder<> &Builder, Mark What,
                           llvm::ArrayRef<llvm::Value *> Operands);
/// The positions that follow the first operand of \p Call.
llvm::SmallVector<MarkedPosition> positionsOf(const llvm::CallBase &Call);
/// Marks each of the \p Positions from \p Base by loading and storing it, which
/// leaves a local free to become a register.
void markInPlace(llvm::IRBuilder<> &Builder, Mark What, llvm::Value *Base,
                 llvm::ArrayRef<MarkedPosition> Positions);
/// Whether markInPlace can express \p Positions, at a reasonable cost.
bool fitsInPlace(llvm::ArrayRef<MarkedPosition> Positions);

void removeMark(llvm::CallBase &Call);
void removeMarks(llvm::Module &M,
                 llvm::function_ref<bool(const llvm::CallBase &, Mark)> Chosen);
void removeAllMarks(llvm::Module &M);

/// `stockade-expand-marks`: turns the `stockade.mark.*` calls that rustc emits,
/// which take the address of a value, into marks.
struct ExpandMarksPass : llvm::PassInfoMixin<ExpandMarksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

/// `stockade-drop-safe-marks`: removes the marks on pointers that are never
/// written through, or only within the bounds of a known variable.
struct DropSafeMarksPass : llvm::PassInfoMixin<DropSafeMarksPass> {
  static llvm::PreservedAnalyses run(llvm::Function &F,
                                     llvm::FunctionAnalysisManager &);
};

/// For a whole program that is not isolated.
struct RemoveMarksPass : llvm::PassInfoMixin<RemoveMarksPass> {
  static llvm::PreservedAnalyses run(llvm::Module &M,
                                     llvm::ModuleAnalysisManager &) {
    removeAllMarks(M);
    return llvm::PreservedAnalyses::none();
  }
};

} // namespace stockade

#endif
