; The test of `get_unchecked` leaves a counted loop, which then vectorises.
; RUN: %opt -passes='function(stockade-unswitch-refusals,loop-vectorize)' %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-DAG: load <4 x i32>
; CHECK-DAG: call void @__stockade_refuse_promise
define i32 @sum(ptr %p, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %read ]
  %sum = phi i32 [ 0, %entry ], [ %more, %read ]
  %holds = icmp ult i64 %i, %length
  br i1 %holds, label %read, label %refuse
refuse:
  call void @__stockade_refuse_promise(i64 0, ptr null)
  unreachable
read:
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %element = load i32, ptr %at
  %more = add i32 %sum, %element
  %next = add nuw i64 %i, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %more
}

declare void @__stockade_refuse_promise(i64, ptr) memory(inaccessiblemem: readwrite) nounwind
