; Writes that are aimed only at the region share a mask, and have no branch.
; RUN: %opt -stockade-option=confinement=mask \
; RUN:   -passes=stockade-confine,stockade-lower %s | FileCheck %s --implicit-check-not=br

; CHECK-LABEL: @fields(
; CHECK: [[NUMBER:%.*]] = ptrtoint ptr %p to i64
; CHECK-NEXT: [[OFFSET:%.*]] = and i64 [[NUMBER]], 68719476735
; CHECK-NEXT: %region_base = load
; CHECK-NEXT: [[SUM:%.*]] = add i64 [[OFFSET]], %region_base
; CHECK-NEXT: [[OBJECT:%.*]] = inttoptr i64 [[SUM]] to ptr
; CHECK-NEXT: [[LOW:%.*]] = getelementptr i8, ptr [[OBJECT]], i64 8
; CHECK-NEXT: [[HIGH:%.*]] = getelementptr i8, ptr [[LOW]], i64 56
; CHECK-NEXT: store i32 0, ptr [[HIGH]]
; CHECK: call void @llvm.memset.p0.i64(ptr [[LOW]],
define void @fields(ptr %p) {
  %high = getelementptr inbounds i8, ptr %p, i64 64
  store i32 0, ptr %high, !stockade.checked !{}, !stockade.in_region !{}
  %low = getelementptr inbounds i8, ptr %p, i64 8
  call void @llvm.memset.p0.i64(ptr %low, i8 0, i64 24, i1 false), !stockade.checked !{}, !stockade.in_region !{}
  ret void
}
