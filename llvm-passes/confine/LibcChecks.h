// Range checks for what libc or the kernel writes on a caller's behalf.

#ifndef STOCKADE_CONFINE_LIBCCHECKS_H
#define STOCKADE_CONFINE_LIBCCHECKS_H

namespace llvm {
class CallBase;
class Value;
} // namespace llvm

namespace stockade {

struct LibcFunction;
struct LibcWrite;

/// Checks, before \p Call, the range that \p Written describes.
void checkLibcWrite(llvm::CallBase &Call, const LibcFunction &Effects,
                    const LibcWrite &Written, llvm::Value *Site);

} // namespace stockade

#endif
