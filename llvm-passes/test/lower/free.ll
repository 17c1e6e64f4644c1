; The runtime is asked only about a block outside the region.
; RUN: %opt -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK: [[INSIDE:%.*]] = icmp eq
; CHECK-NEXT: br i1 [[INSIDE]], label %[[REST:.*]], label %[[COLD:.*]], !prof
; CHECK: [[COLD]]:
; CHECK-NEXT: @__stockade_check_free(ptr %p,
; CHECK: [[REST]]:
; CHECK-NEXT: @free(ptr %p)
define void @f(ptr %p) {
  call void @free(ptr %p), !stockade.checked !{}
  ret void
}

declare void @free(ptr)
