; One test chooses between the blocks without their checks and a copy that keeps them.
; RUN: %opt -passes='stockade-confine,function(stockade-share-tests),verify' %s | FileCheck %s
;
; Blocks that are too long to copy keep their checks.
; RUN: %opt -passes='stockade-confine,function(stockade-share-tests)' %s \
; RUN:   -stockade-option=thresholds=most-copied=0 | FileCheck %s --check-prefix=LONG --implicit-check-not=freeze
; LONG: @stockade.check(ptr %p,
; LONG: @stockade.check(ptr %field,

; CHECK-LABEL: @fields(
; CHECK: freeze ptr %p
; CHECK: br i1 %{{.*}}, label %{{.*}}, label %[[FAILED:.*]], !prof
; CHECK-NOT: @stockade.check
; CHECK: done:
; CHECK-NEXT: [[EITHER:%.*]] = phi i64 {{.*}}%value.checked
; CHECK-NEXT: ret i64 [[EITHER]]
; CHECK: [[FAILED]]:
; CHECK-COUNT-2: @stockade.check(
define i64 @fields(ptr %p) {
entry:
  store i64 0, ptr %p, !stockade.checked !{}
  %value = call i64 @other()
  br label %later
later:
  %field = getelementptr i8, ptr %p, i64 64
  store i64 %value, ptr %field, !stockade.checked !{}
  br label %done
done:
  ret i64 %value
}

; CHECK-LABEL: @merged_field(
; CHECK: freeze ptr %p
; CHECK-NOT: @stockade.check
; CHECK: store i64 1, ptr %field
; CHECK-NEXT: ret void
define void @merged_field(ptr %p, i1 %which) {
entry:
  store i64 0, ptr %p, !stockade.checked !{}
  %one = getelementptr i8, ptr %p, i64 8
  br i1 %which, label %again, label %join
again:
  %same = getelementptr i64, ptr %p, i64 1
  br label %join
join:
  %field = phi ptr [ %one, %entry ], [ %same, %again ]
  store i64 1, ptr %field, !stockade.checked !{}
  ret void
}

declare i64 @other()
