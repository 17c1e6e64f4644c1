; A rare write loses its check too, if its block is copied in any case.
; RUN: %opt -passes='stockade-confine,function(stockade-share-tests)' %s | FileCheck %s

; CHECK: rare:
; CHECK-NOT: stockade.check
; CHECK: store i8 2
; CHECK: rare.checked:
; CHECK: stockade.check
define void @f(ptr %object, i1 %is_usual, i1 %again) {
  br label %loop
loop:
  store i8 1, ptr %object, !stockade.checked !{}
  br i1 %is_usual, label %next, label %rare, !prof !{!"branch_weights", i32 1000000, i32 1}
rare:
  %field = getelementptr i8, ptr %object, i64 8
  store i8 2, ptr %field, !stockade.checked !{}
  br label %next
next:
  br i1 %again, label %loop, label %done
done:
  ret void
}
