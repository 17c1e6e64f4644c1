; A copy of no bytes passes wherever it points.
; RUN: %opt -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK: [[SOME:%.*]] = icmp ne i64 %n, 0
; CHECK-NEXT: br i1 [[SOME]], label %[[SLOW:[0-9]+]],
; CHECK: [[SLOW]]:
; CHECK-NEXT: @__stockade_check_slow(ptr %p, i64 %n,
; CHECK-NOT: call {{.*}} @__stockade_check_slow
define void @f(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false), !stockade.checked !{}
  call void @llvm.memset.p0.i64(ptr inttoptr (i64 1 to ptr), i8 0, i64 0, i1 false), !stockade.checked !{}
  ret void
}
