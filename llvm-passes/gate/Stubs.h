// The stubs that enter the runtime's gates with the target in r10 and the size
// of the stack arguments in r11. Neither register carries an argument in C, so
// the call keeps its signature.

#ifndef STOCKADE_GATE_STUBS_H
#define STOCKADE_GATE_STUBS_H

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace stockade {

/// C may have a frame of variable size, which it finds through rbx. It may also
/// be linked without the runtime. So only Rust is given the lean gate.
enum class Caller : bool { C, Rust };

/// Routes \p Call through a gate of the runtime, unless its callee is defined
/// here, belongs to the runtime or returns twice. May replace and erase \p
/// Call.
void gateCall(llvm::CallBase &Call, Caller From = Caller::C);

/// Gives the symbol and address of \p F to a stub that enters it through
/// `__stockade_callback`. Direct calls in this module stay as they are.
void gateCallback(llvm::Function &F);

} // namespace stockade

#endif
