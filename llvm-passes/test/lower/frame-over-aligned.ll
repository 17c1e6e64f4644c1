; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK: @__stockade_stack_grow(i64 4096)
; CHECK: [[FRAME:%.*]] = call ptr @llvm.ptrmask.p0.i64(ptr %unsafe.frame, i64 -4096)
; CHECK: store ptr [[FRAME]],
define void @f() {
  %page = alloca i64, align 4096, !stockade.class !{!"unsafe"}
  call void @use(ptr %page)
  ret void
}

declare void @use(ptr)
