// The steps that confine one C or C++ file, in the order they run.

#ifndef STOCKADE_C_STEPS_H
#define STOCKADE_C_STEPS_H

namespace llvm {
class CallInst;
class Function;
class FunctionCallee;
class Module;
} // namespace llvm

namespace stockade {

/// Replaces each pointer to a known libc function by one to a function that
/// calls it, and that is then confined like any other.
void confineLibcPointers(llvm::Module &M);

/// Gives \p From a body that passes all its arguments to \p To.
llvm::CallInst &emitForwarding(llvm::Function &From, llvm::FunctionCallee To);

/// Annotates every write that is not proven to stay inside a variable.
void annotateWrites(llvm::Function &F);

/// Annotates as unsafe each local that a checked write could be meant for.
void annotateLocals(llvm::Function &F);

/// Annotates the calls that leave the file: range checks for the libc functions
/// that we know, and a gate for anything that may be a binary library.
void annotateCalls(llvm::Function &F);

void annotateGlobals(llvm::Module &M);

/// Bypasses the gate of a call whose callee turns out to be confined too: at
/// link time for a direct call, and at run time for an indirect one.
void linkConfinedCalls(llvm::Module &M);

/// Puts the functions in the section that the gate recognises as confined.
void placeInSections(llvm::Module &M);

/// Adds weak definitions of the runtime's symbols, under which every check
/// passes, for when the object is linked into something that is not isolated.
void addFallbackRuntime(llvm::Module &M);

} // namespace stockade

#endif
