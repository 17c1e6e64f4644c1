; RUN: %opt -passes='stockade-confine,function(instcombine<no-verify-fixpoint>)' %s | FileCheck %s

; CHECK-LABEL: @pointers(
; CHECK: [[FIRST:%.*]] = extractelement <2 x ptr> %targets, i64 0
; CHECK: @stockade.check(ptr [[FIRST]], i64 0,
; CHECK: [[SECOND:%.*]] = extractelement <2 x ptr> %targets, i64 1
; CHECK: @stockade.check(ptr [[SECOND]], i64 8,
define void @pointers(<2 x ptr> %targets, <2 x i64> %v) {
  call void @llvm.masked.scatter.v2i64.v2p0(<2 x i64> %v, <2 x ptr> %targets, <2 x i1> <i1 0, i1 1>), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @indices(
; CHECK: [[FIRST:%.*]] = getelementptr i8, ptr %p, i64 -8
; CHECK: @stockade.check(ptr [[FIRST]], i64 8,
; CHECK: [[SECOND:%.*]] = getelementptr i8, ptr %p, i64 40
; CHECK: @stockade.check(ptr [[SECOND]], i64 8,
define void @indices(ptr %p, <2 x i64> %v) {
  call void @llvm.x86.avx512.mask.scatterdiv2.di(ptr %p, <2 x i1> <i1 1, i1 1>, <2 x i64> <i64 -1, i64 5>, <2 x i64> %v, i32 8), !stockade.checked !{}
  ret void
}
