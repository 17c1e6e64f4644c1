// Naked functions and `global_asm!`, which rustc leaves as text in the module.

#ifndef STOCKADE_PREPARE_MODULEASSEMBLY_H
#define STOCKADE_PREPARE_MODULEASSEMBLY_H

namespace llvm {
class Module;
} // namespace llvm

namespace stockade {

/// Makes each call of a naked function a foreign call, and shows the analysis
/// which of the program's functions and statics that text can reach.
void treatModuleAssemblyAsForeign(llvm::Module &M);

} // namespace stockade

#endif
