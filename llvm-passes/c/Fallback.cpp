// Cargo links the same C objects into build scripts, proc macros and shared
// libraries, and CMake into its test programs. None of those has the runtime.

#include "c/Steps.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

namespace stockade {

/// The region is all of memory, and each thread maps an unsafe stack on demand.
static constexpr StringLiteral Definitions = R"(
$__stockade_region_base = comdat any
$__stockade_region_size = comdat any
$__stockade_check_slow = comdat any
$__stockade_check_free = comdat any
$__stockade_check_iovec = comdat any
$__stockade_check_msghdr = comdat any
$__stockade_gate = comdat any
$__stockade_callback = comdat any
$__stockade_stack_top = comdat any
$__stockade_stack_limit = comdat any
$__stockade_stack_grow = comdat any

@__stockade_region_base = weak hidden constant i64 0, comdat
@__stockade_region_size = weak hidden constant i64 u0x8000000000000000, comdat
@__stockade_stack_top = weak hidden thread_local(localdynamic) global ptr null, comdat
@__stockade_stack_limit = weak hidden thread_local(localdynamic) global ptr null, comdat
@stockade.stack = internal thread_local(localdynamic) global ptr null, comdat($__stockade_stack_grow)
@__dso_handle = external hidden global i8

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
define weak hidden void @__stockade_gate() naked noinline nounwind comdat {
  call void asm sideeffect "jmp *%r10", ""()
  unreachable
}
define weak hidden void @__stockade_callback() naked noinline nounwind comdat {
  call void asm sideeffect "jmp *%r10", ""()
  unreachable
}

; 256 MiB, private, anonymous and unreserved.
define weak hidden preserve_allcc ptr @__stockade_stack_grow(i64 %bytes) nounwind uwtable comdat {
entry:
  %limit = load ptr, ptr @__stockade_stack_limit
  %unset = icmp eq ptr %limit, null
  %fits = icmp ule i64 %bytes, u0x10000000
  %possible = and i1 %unset, %fits
  br i1 %possible, label %find, label %overflow
find:
  %kept = load ptr, ptr @stockade.stack
  %first = icmp eq ptr %kept, null
  br i1 %first, label %map, label %install
map:
  %mapped = call ptr @mmap(ptr null, i64 u0x10000000, i32 3, i32 u0x4022, i32 -1, i64 0)
  %failed = icmp eq ptr %mapped, inttoptr (i64 -1 to ptr)
  br i1 %failed, label %overflow, label %register
register:
  store ptr %mapped, ptr @stockade.stack
  call i32 @__cxa_thread_atexit_impl(ptr @stockade.release_stack, ptr %mapped, ptr @__dso_handle)
  br label %install
install:
  %stack = phi ptr [ %kept, %find ], [ %mapped, %register ]
  %top = getelementptr i8, ptr %stack, i64 u0x10000000
  store ptr %stack, ptr @__stockade_stack_limit
  store ptr %top, ptr @__stockade_stack_top
  ret ptr %top
overflow:
  call void @abort()
  unreachable
}

; `exit` runs this too, while its callers still have frames.
define internal void @stockade.release_stack(ptr %stack) nounwind uwtable comdat($__stockade_stack_grow) {
entry:
  %top = load ptr, ptr @__stockade_stack_top
  %end = getelementptr i8, ptr %stack, i64 u0x10000000
  %empty = icmp eq ptr %top, %end
  %unset = icmp eq ptr %top, null
  %idle = or i1 %empty, %unset
  br i1 %idle, label %release, label %done
release:
  store ptr null, ptr @stockade.stack
  store ptr null, ptr @__stockade_stack_top
  store ptr null, ptr @__stockade_stack_limit
  call i32 @munmap(ptr %stack, i64 u0x10000000)
  br label %done
done:
  ret void
}

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @munmap(ptr, i64)
declare i32 @__cxa_thread_atexit_impl(ptr, ptr, ptr)
declare void @abort()
)";

void addFallbackRuntime(Module &M) {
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
    for (StringRef Gate : {"__stockade_gate", "__stockade_callback"})
      M.getOrInsertFunction(Gate, Type::getVoidTy(Ctx));
  if (Linker::linkModules(M, std::move(Fallback), Linker::LinkOnlyNeeded))
    reportFatalInternalError("stockade: cannot add the fallback runtime");
}

} // namespace stockade
