// Calls of the printf family whose format is known only at run time.

#ifndef STOCKADE_CONFINE_FORMATS_H
#define STOCKADE_CONFINE_FORMATS_H

namespace llvm {
class Function;
} // namespace llvm

namespace stockade {

/// Makes each gated call take the gate only if its format has a `%n`, and range
/// checks otherwise. Most such calls are in logging functions, whose `va_list`
/// points into the safe stack and could not be read from behind the gate.
void ungateHarmlessFormats(llvm::Function &F);

} // namespace stockade

#endif
