// Tells the frames that the user or a dependency wrote from those of std.

#ifndef STOCKADE_SUPPORT_FRAMES_H
#define STOCKADE_SUPPORT_FRAMES_H

#include "llvm/ADT/StringRef.h"

namespace llvm {
class DILocation;
class DIScope;
class Function;
class Instruction;
} // namespace llvm

namespace stockade {

/// Whether the file is part of std, or a header of C, C++ or clang.
bool isSystemSource(llvm::StringRef Path);

/// The innermost of the frames inlined at \p I that is not in a system source.
const llvm::DILocation *userFrame(const llvm::Instruction &I);

/// Whether \p I was written in the user's own workspace.
bool isInWorkspace(const llvm::Instruction &I);

/// Whether \p F was written neither in std nor in the user's own crates.
bool isInDependency(const llvm::Function &F);

/// The crate in which \p Inner was written.
llvm::StringRef crateOf(const llvm::DIScope &Inner);

/// The file of \p Frame for a message. Cargo compiles each dependency in its
/// own folder, whose name says which of many `src/lib.rs` is meant.
std::string shownFile(const llvm::DILocation &Frame);

} // namespace stockade

#endif
