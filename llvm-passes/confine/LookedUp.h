// Calls of libc functions that the program finds with `dlsym`, or whose address
// it takes.

#ifndef STOCKADE_CONFINE_LOOKEDUP_H
#define STOCKADE_CONFINE_LOOKEDUP_H

namespace llvm {
class Module;
} // namespace llvm

namespace stockade {

/// Portable crates look up newer functions such as `getrandom` by name. Where a
/// gated indirect call turns out to reach one that the table describes, this
/// gives it range checks instead, which work on any CPU.
void ungateLookedUpFunctions(llvm::Module &M);

} // namespace stockade

#endif
