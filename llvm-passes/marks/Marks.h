// The marks by which unsafety travels in LLVM IR; abi/src/marks.rs has their
// kinds. Each is a call of a function named `stockade.KIND.LABEL`. The
// optimiser cannot see through a call, so it has to keep every use of the
// result.

#ifndef STOCKADE_MARKS_MARKS_H
#define STOCKADE_MARKS_MARKS_H

#include "abi/Abi.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

#include <optional>

namespace stockade {

using MarkKind = abi::Mark;

struct Mark {
  MarkKind Kind;
  /// The crate that wrote the operation, or for a field its key in Fields.h.
  llvm::StringRef Label;
};

/// Whether marks of this kind speak of the memory that their operand points to.
inline bool isAboutPointee(MarkKind Kind) {
  return Kind == MarkKind::Contents || Kind == MarkKind::ToBytes ||
         Kind == MarkKind::FromBytes;
}

/// The operands of a `spans` mark.
enum SpanOperand : std::uint8_t {
  SpanCount,
  SpanStart,
  SpanSize,
  SpanAccess,
  SpanContainer,
  SpanCapacity
};

/// The operands of a `lent` mark.
enum LentOperand : std::uint8_t { LentField, LentSize, LentIsOwn };

inline bool hasContainer(const llvm::CallBase &Spans) {
  return !llvm::isa<llvm::ConstantPointerNull>(
      Spans.getArgOperand(SpanContainer));
}
bool isTooShortToTest(const llvm::CallBase &Spans);

struct MarkedPosition {
  uint64_t Offset, Stride;
};

std::string nameOf(Mark What);
/// Reads `KIND.LABEL`.
std::optional<Mark> parseMark(llvm::StringRef Name);
std::optional<Mark> markOf(const llvm::Function &Callee);
std::optional<Mark> markOf(const llvm::Value &Call);
bool isMark(const llvm::Value &Call, MarkKind Kind);
/// The crate that makes \p Call, if rustc said that its callee may be foreign.
std::optional<llvm::StringRef> foreignCaller(const llvm::CallBase &Call);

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
/// written through, or only within the bounds of a known variable, and those
/// whose test cannot fail or is not wanted.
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
