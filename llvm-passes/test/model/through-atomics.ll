; RUN: %classify %s | FileCheck %s
; An exchange stores a pointer, and a compare-and-swap gives it back.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %cell = alloca ptr
  %old = atomicrmw xchg ptr %cell, ptr %reached seq_cst
  %pair = cmpxchg ptr %cell, ptr null, ptr null seq_cst seq_cst
  %back = extractvalue { ptr, i1 } %pair, 0
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
