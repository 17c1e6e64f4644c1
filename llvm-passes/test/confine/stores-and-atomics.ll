; RUN: %opt -passes=stockade-confine %s | FileCheck %s

; CHECK: @[[WRITE:.*]] = {{.*}} i32 0, i32 0, i32 0 }
; CHECK: @[[ATOMIC:.*]] = {{.*}} i32 0, i32 0, i32 1 }
; CHECK-LABEL: define void @f(
define void @f(ptr %p) {
; CHECK-NEXT: store i8 0
  store i8 0, ptr %p
; CHECK-NEXT: call void @stockade.check(ptr %p, i64 32, ptr @[[WRITE]])
; CHECK-NEXT: store volatile <4 x i64>
  store volatile <4 x i64> zeroinitializer, ptr %p, !stockade.checked !{}
; CHECK-NEXT: call void @stockade.check(ptr %p, i64 4, ptr @[[ATOMIC]])
; CHECK-NEXT: atomicrmw
  atomicrmw add ptr %p, i32 1 seq_cst, !stockade.checked !{}
; CHECK-NEXT: call void @stockade.check(ptr %p, i64 8, ptr @[[ATOMIC]])
; CHECK-NEXT: cmpxchg
  cmpxchg ptr %p, ptr null, ptr %p seq_cst seq_cst, !stockade.checked !{}
  ret void
}
