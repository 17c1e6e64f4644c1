; RUN: %opt -passes=stockade-confine %s | FileCheck %s

; CHECK: define void @f(ptr noalias dereferenceable(8) %p,
define void @f(ptr noalias writable dereferenceable(8) %p, i32 %i) {
; CHECK-NEXT: %next = add i32 %i, 1
  %next = add nuw nsw i32 %i, 1
; CHECK-NEXT: %wide = zext i32 %next to i64
  %wide = zext nneg i32 %next to i64
; CHECK-NEXT: %odd = add i64 %wide, 1
  %odd = or disjoint i64 %wide, 1
; CHECK-NEXT: %target = getelementptr i8, ptr %p, i64 %odd
  %target = getelementptr inbounds nuw i8, ptr %p, i64 %odd
  store i8 0, ptr %target, !stockade.checked !{}
  ret void
}
