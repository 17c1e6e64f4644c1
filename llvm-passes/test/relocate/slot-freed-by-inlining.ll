; Once inlining shows that every write is in bounds, the slot is optimised away.
; RUN: %opt -passes='stockade-relocate,stockade-confine,cgscc(inline),function(stockade-prune-checks,sroa)' %s | FileCheck %s

define internal void @set(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 8
  store i64 7, ptr %field, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: define i64 @f(
; CHECK-NEXT: ret i64 7
define i64 @f() {
  %slot = alloca [16 x i8], !stockade.class !{!"unsafe"}
  call void @set(ptr %slot)
  %field = getelementptr i8, ptr %slot, i64 8
  %value = load i64, ptr %field
  ret i64 %value
}
