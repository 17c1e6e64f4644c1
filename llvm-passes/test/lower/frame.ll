; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: %safe = alloca i64
; CHECK-NOT: alloca
; CHECK: icmp sge i64 %{{.*}}, 32
; CHECK: call preserve_allcc ptr @__stockade_stack_grow(i64 32)
; CHECK: %unsafe.frame = getelementptr i8, ptr %unsafe.top, i64 -32
; CHECK: store ptr %unsafe.frame,
; CHECK: %exposed = getelementptr i8, ptr %unsafe.frame, i64 0
; CHECK: call void @use(ptr %exposed, ptr %safe)
; CHECK: store ptr %unsafe.top,
; CHECK-NEXT: ret void
define void @f() {
  %exposed = alloca [20 x i8], !stockade.class !{!"unsafe"}
  %safe = alloca i64
  call void @use(ptr %exposed, ptr %safe)
  ret void
}

declare void @use(ptr, ptr)
