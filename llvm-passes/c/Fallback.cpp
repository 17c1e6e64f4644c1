// Cargo links the same C objects into build scripts, proc macros and shared
// libraries, and CMake into its test programs. None of those has the runtime.

#include "abi/Abi.h"
#include "c/Forwarding.h"
#include "c/Passes.h"
#include "confine/LibcCalls.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace stockade {

/// The region is all of memory, and every stack is its own mirror.
static constexpr StringLiteral Definitions = R"(
$__stockade_region_base = comdat any
$__stockade_region_size = comdat any
$__stockade_check_slow = comdat any
$__stockade_check_free = comdat any
$__stockade_check_iovec = comdat any
$__stockade_check_msghdr = comdat any
$__stockade_check_stream = comdat any
$__stockade_check_directory = comdat any
$__stockade_libc_site = comdat any
$__stockade_gate = comdat any
$__stockade_callback = comdat any
$__stockade_stack_start = comdat any
$__stockade_stack_size = comdat any
$__stockade_stack_mirror = comdat any
$__stockade_find_mirror = comdat any

@__stockade_region_base = weak hidden constant i64 0, comdat
@__stockade_region_size = weak hidden constant i64 u0x8000000000000000, comdat
@__stockade_libc_site = weak hidden thread_local(localdynamic) global ptr null, comdat
@__stockade_stack_start = weak hidden thread_local(localdynamic) global i64 0, comdat
@__stockade_stack_size = weak hidden thread_local(localdynamic) global i64 -1, comdat
@__stockade_stack_mirror = weak hidden thread_local(localdynamic) global ptr null, comdat

define weak hidden preserve_allcc void @__stockade_check_slow(ptr %address, i64 %length, ptr %site) nounwind comdat {
  ret void
}
define weak hidden void @__stockade_check_free(ptr %block, ptr %site) nounwind comdat {
  ret void
}
define weak hidden void @__stockade_check_iovec(ptr %vector, i64 %count, ptr %site) nounwind comdat {
  ret void
}
define weak hidden void @__stockade_check_msghdr(ptr %header, ptr %site) nounwind comdat {
  ret void
}
define weak hidden void @__stockade_check_stream(ptr %stream, ptr %site) nounwind comdat {
  ret void
}
define weak hidden void @__stockade_check_directory(ptr %directory, ptr %site) nounwind comdat {
  ret void
}
define weak hidden void @__stockade_gate() naked noinline nounwind comdat {
  call void asm sideeffect "jmp *%r10", ""()
  unreachable
}
define weak hidden void @__stockade_callback() naked noinline nounwind comdat {
  call void asm sideeffect "jmp *%r10", ""()
  unreachable
}
define weak hidden preserve_allcc ptr @__stockade_find_mirror(ptr %place, i64 %size) nounwind comdat {
  ret ptr %place
}
)";

/// Defines each stand-in that \p M calls as a jump to the function itself.
static void addStandIns(Module &M) {
  for (Function &StandIn : M) {
    StringRef Name = StandIn.getName();
    if (!StandIn.isDeclaration() ||
        !Name.consume_front(abi::symbol::StandInPrefix))
      continue;
    StandIn.setLinkage(GlobalValue::WeakAnyLinkage);
    StandIn.setComdat(M.getOrInsertComdat(StandIn.getName()));
    emitForwarding(StandIn,
                   M.getOrInsertFunction(Name, StandIn.getFunctionType()))
        .setTailCallKind(CallInst::TCK_MustTail);
  }
}

PreservedAnalyses AddFallbackPass::run(Module &M, ModuleAnalysisManager &) {
  addStandIns(M);
  // Clang drops the names of values, and the parser needs them.
  LLVMContext &Ctx = M.getContext();
  bool Discarded = Ctx.shouldDiscardValueNames();
  Ctx.setDiscardValueNames(false);
  SMDiagnostic Problem;
  std::unique_ptr<Module> Fallback =
      parseAssemblyString(Definitions, Problem, Ctx);
  Ctx.setDiscardValueNames(Discarded);
  if (!Fallback)
    reportFatalInternalError("stockade: " + Problem.getMessage());
  Fallback->setDataLayout(M.getDataLayout());
  Fallback->setTargetTriple(M.getTargetTriple());
  // Only the gate stubs' assembly names these, which the IR linker does not
  // read.
  if (any_of(M, [](Function &F) { return F.hasFnAttribute(Attribute::Naked); }))
    for (StringRef Gate : {abi::symbol::Gate, abi::symbol::Callback})
      M.getOrInsertFunction(Gate, Type::getVoidTy(Ctx));
  if (Linker::linkModules(M, std::move(Fallback), Linker::LinkOnlyNeeded))
    reportFatalInternalError("stockade: cannot add the fallback runtime");
  return PreservedAnalyses::none();
}

} // namespace stockade
