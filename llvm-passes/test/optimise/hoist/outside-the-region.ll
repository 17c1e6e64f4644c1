; Outside the region, the runtime is asked about all that a counted loop can write.
; RUN: %opt -passes='stockade-confine,function(stockade-hoist-checks),verify' %s | FileCheck %s

; A counter that steps over its end never stops, so the distance must be a multiple of the step.
; CHECK-LABEL: @counted(
; CHECK: outside:
; CHECK: [[STEPS:%.*]] = udiv i64 [[DISTANCE:%.*]], 4
; CHECK: urem i64 [[DISTANCE]], 4
; CHECK: [[BYTES:%.*]] = mul i64 [[STEPS]], 4
; CHECK: [[LENGTH:%.*]] = add i64 [[BYTES]], 2
; CHECK: call i1 @__stockade_admits(i64 %{{.*}}, i64 [[LENGTH]],
define void @counted(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i16 0, ptr %p, !stockade.checked !{}
  %next = getelementptr i8, ptr %p, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; This one goes on when the two are equal.
; CHECK-LABEL: @inclusive(
; CHECK-NOT: call i1 @__stockade_admits
define void @inclusive(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i16 0, ptr %p, !stockade.checked !{}
  %next = getelementptr i8, ptr %p, i64 4
  %more = icmp ule ptr %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
