; The alignment chooses between the two arenas of a pair, for blocks and for locals.
; RUN: %opt -stockade-option=slot-size=137438953472 -passes=stockade-relocate,stockade-lower-frames %s | FileCheck %s

; CHECK-DAG: @__stockade_uses_arena5 =
; CHECK-DAG: @__stockade_uses_arena6 =
; CHECK-DAG: @__stockade_has_data_slots =

; CHECK-LABEL: @blocks(
; CHECK: @__stockade_arena6_alloc(i64 64, i64 4)
; CHECK: @__stockade_arena5_alloc(i64 64, i64 8)
; CHECK: @by_alignment.crates-1(i64 64, i64 %align)
define void @blocks(i64 %align) {
  call ptr @alloc(i64 64, i64 4), !stockade.class !0, !stockade.arena !1
  call ptr @alloc(i64 64, i64 8), !stockade.class !0, !stockade.arena !1
  call ptr @alloc(i64 64, i64 %align), !stockade.class !0, !stockade.arena !1
  ret void
}

; CHECK-LABEL: @bytes(
; CHECK: @__stockade_stack_data_mirror
define void @bytes() {
  %raised = alloca [64 x i8], align 16, !stockade.class !0, !stockade.plain !{}
  call void @use(ptr %raised)
  ret void
}

; CHECK-LABEL: @record_and_probe(
; CHECK-NOT: @__stockade_stack_data_mirror
; CHECK: ret void
define void @record_and_probe() {
  %record = alloca [64 x i8], align 8, !stockade.class !0
  %probe = alloca [1 x i8], align 1, !stockade.class !0
  call void @use(ptr %record)
  call void @use(ptr %probe)
  ret void
}

declare ptr @alloc(i64, i64) allockind("alloc") "alloc-family"="__rust_alloc"
declare void @use(ptr)

!0 = !{!"unsafe"}
!1 = !{!"crates-1"}
