; Held objects get a heap, a mirror and sections of their own, and the runtime
; is told that the program has them.
; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK-DAG: @__stockade_uses_held_heap = weak hidden constant
; CHECK-DAG: @__stockade_has_held_slots = weak hidden constant
@counter = internal global i64 0, !stockade.class !{!"held"}

; CHECK: %slot = getelementptr i8, ptr %unsafe.frame
; CHECK: call ptr @__stockade_held_malloc(i64 8)
; CHECK: "bss-section"="stockade_held_bss"
; RUN: %opt -passes=stockade-relocate,stockade-lower %s | grep -q 'ptr %%stack_held_mirror'
define void @f() {
  %slot = alloca [20 x i8], !stockade.class !{!"held"}
  %block = call ptr @malloc(i64 8), !stockade.class !{!"held"}
  call void @use(ptr %slot, ptr %block, ptr @counter)
  ret void
}

declare ptr @malloc(i64)
declare void @use(ptr, ptr, ptr)
