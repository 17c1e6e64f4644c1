; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK: store ptr %unsafe.top,
; CHECK-NEXT: musttail call void @f()
define void @f() {
  %slot = alloca i64, !stockade.class !{!"unsafe"}
  call void @use(ptr %slot)
  musttail call void @f()
  ret void
}

declare void @use(ptr)
