; A marked range or promise gets its test. A short constant range gets none.
; RUN: %opt -passes=stockade-test-bounds %s | FileCheck %s --check-prefixes=CHECK,AUDIT
; RUN: %opt -passes=stockade-test-bounds -stockade-option=aborts=true %s | FileCheck %s --check-prefixes=CHECK,ABORT

; CHECK:      umul.with.overflow.i64(i64 %count, i64 4)
; CHECK:      @stockade.fits_block(ptr %p,
; CHECK:      @__stockade_refuse_range(
; AUDIT-NEXT: br label
; ABORT-NEXT: unreachable
; CHECK-NOT:  call i1 @stockade.fits_block
; CHECK:      br i1 %promise
; CHECK:      @__stockade_refuse_promise(i64 3,
define void @f(ptr %p, i64 %count, i1 %promise) {
  call i64 @stockade.spans.buggy(i64 %count, ptr %p, i64 4, i64 2)
  call i64 @stockade.spans.buggy(i64 16, ptr %p, i64 4, i64 2)
  call void @stockade.requires.buggy(i1 %promise, i64 3)
  ret void
}

declare i64 @stockade.spans.buggy(i64, ptr, i64, i64)
declare void @stockade.requires.buggy(i1, i64)
