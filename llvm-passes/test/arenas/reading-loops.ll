; RUN: %opt -stockade-option=slot-size=137438953472 \
; RUN:   -passes='function(stockade-hoist-checks,loop-simplify,loop-vectorize)' %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; A loop that reads in each iteration is tested once, also if it runs backwards.
; CHECK-LABEL: @backwards(
; CHECK: stays_in_arena(ptr %p,
; CHECK: {{^}}vector.ph:
; CHECK-NOT: stays_in_arena
; CHECK: load <4 x i32>
; CHECK: loop.checked:
; CHECK: stays_in_arena
define i32 @backwards(ptr %p, i64 %n) {
entry:
  %end = getelementptr i32, ptr %p, i64 %n
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %read ]
  %sum = phi i32 [ 0, %entry ], [ %more, %read ]
  %back = xor i64 %i, -1
  %at = getelementptr i32, ptr %end, i64 %back
  %stays = call i1 @stockade.stays_in_arena(ptr %p, ptr %at)
  br i1 %stays, label %read, label %report
report:
  call void @__stockade_check_arena(ptr %p, ptr %at, ptr null)
  br label %read
read:
  %element = load i32, ptr %at
  %more = add i32 %sum, %element
  %next = add i64 %i, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret i32 %more
}

; One that may skip its read could cross the gap without a fault.
; CHECK-LABEL: @skipping(
; CHECK-NOT: .checked
; CHECK: stays_in_arena
; CHECK-NOT: .checked
; CHECK: ret void
define void @skipping(ptr %p, i64 %wanted, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %is_wanted = icmp eq i64 %i, %wanted
  br i1 %is_wanted, label %step, label %latch
step:
  %at = getelementptr i32, ptr %p, i64 %i
  %stays = call i1 @stockade.stays_in_arena(ptr %p, ptr %at)
  br i1 %stays, label %read, label %done
read:
  load volatile i32, ptr %at
  br label %latch
latch:
  %next = add i64 %i, 1
  %is_last = icmp eq i64 %next, %n
  br i1 %is_last, label %done, label %loop
done:
  ret void
}

declare i1 @stockade.stays_in_arena(ptr, ptr) memory(none) nounwind willreturn
declare void @__stockade_check_arena(ptr, ptr, ptr)
