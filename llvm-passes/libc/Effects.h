// What the table of libc says about a particular function or call.

#ifndef STOCKADE_LIBC_EFFECTS_H
#define STOCKADE_LIBC_EFFECTS_H

#include "libc/Table.h"

#include <optional>

namespace llvm {
class CallBase;
class Function;
class Value;
} // namespace llvm

namespace stockade {

/// The entry for \p Callee, unless the module has a function of its own by that
/// name. The runtime's replacements have the entry of what they replace.
const LibcFunction *lookupLibc(const llvm::Function &Callee);

/// The entry for \p Call, which has a Choice only if the number or command is
/// not a constant. Null also if the arguments do not fit, since the callee is
/// then some other library's function of the same name.
const LibcFunction *lookupLibc(const llvm::CallBase &Call);

/// Whether the callee of \p Call has an entry with \p Trait.
bool callsLibcWith(const llvm::CallBase &Call, LibcFunction::Trait Trait);

/// The arguments that the effects of \p Entry involve.
llvm::SmallVector<unsigned> argumentsUsed(const LibcFunction &Entry);

/// Whether \p Call has those arguments.
bool fits(const llvm::CallBase &Call, const LibcFunction &Entry);

/// Whether checks are not enough for an untrusted \p Call. With a Choice, that
/// is so only for the values that turn out to be unknown.
bool needsGate(const llvm::CallBase &Call, const LibcFunction &Entry);

/// The function with a body that \p Callback is known to be, or null.
const llvm::Function *definedCallback(const llvm::Value &Callback);

/// Whether the format in \p Format may have one of the \p Conversions. Where
/// glibc's parser could differ from ours, it may.
bool mayConvert(const llvm::Value &Format, llvm::StringRef Conversions);

/// The extent of \p Effect if it is a product of constants in \p Call.
std::optional<uint64_t> constantExtent(const llvm::CallBase &Call,
                                       const LibcEffect &Effect);

} // namespace stockade

#endif
