; One test before the loop chooses between a copy that vectorises and one that
; keeps its check.
; RUN: %opt -passes='stockade-confine,function(stockade-hoist-checks,loop-simplify,loop-vectorize)' %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK: load i64, ptr @__stockade_region_base
; CHECK-NOT: @stockade.check
; CHECK: store <4 x i32>
; CHECK-NOT: @stockade.check
; CHECK: loop.checked:
; CHECK: @stockade.check(
define void @f(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %element = getelementptr inbounds i32, ptr %p, i64 %i
  store i32 7, ptr %element, !stockade.checked !{}
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
