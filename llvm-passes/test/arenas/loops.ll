; RUN: %opt -stockade-option=slot-size=137438953472 \
; RUN:   -passes='stockade-confine,function(stockade-keep-merged,stockade-hoist-checks),stockade-lower' %s | FileCheck %s

; A cursor is tested each time that it moves by a number from outside.
; CHECK-LABEL: @cursor(
; CHECK: @__stockade_keep_in_arena(
define void @cursor(ptr %p, i64 %step, i1 %more) {
entry:
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  store i8 0, ptr %at, !stockade.checked !{}
  %next = getelementptr inbounds i8, ptr %at, i64 %step
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A loop that takes short steps is tested once, where it starts.
; CHECK-LABEL: @run(
; CHECK: lshr i64 {{.*}}, 37
; CHECK: {{^}}loop:
; CHECK-NOT: __stockade
; CHECK: store i8 0
; CHECK: @__stockade_check_arena({{.*}} %p,
define void @run(ptr %p, i64 %start, i64 %end) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %p, i64 %i
  store i8 0, ptr %at, !stockade.checked !{}
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
