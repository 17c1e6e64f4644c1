// Confines C and C++ as clang compiles it.

#ifndef STOCKADE_C_PASSES_H
#define STOCKADE_C_PASSES_H

namespace llvm {
class PassBuilder;
} // namespace llvm

namespace stockade {

/// Adds the passes to clang's pipeline if the compiler wrapper asked for them
/// by setting STOCKADE_CONFINE_C.
void registerCPipeline(llvm::PassBuilder &Builder);

} // namespace stockade

#endif
