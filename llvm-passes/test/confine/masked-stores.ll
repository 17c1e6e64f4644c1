; Only active lanes count. The masks are constant so that the ranges fold.
; RUN: %opt -passes='stockade-confine,function(instcombine<no-verify-fixpoint>)' %s | FileCheck %s

; CHECK-LABEL: @middle_lanes(
; CHECK: [[START:%.*]] = getelementptr i8, ptr %p, i64 4
; CHECK: @stockade.check(ptr [[START]], i64 8,
define void @middle_lanes(ptr %p, <4 x i32> %v) {
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr %p, <4 x i1> <i1 0, i1 1, i1 1, i1 0>), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @no_lanes(
; CHECK: @stockade.check(ptr {{.*}}, i64 0,
define void @no_lanes(ptr %p, <4 x i32> %v) {
  call void @llvm.masked.store.v4i32.p0(<4 x i32> %v, ptr %p, <4 x i1> zeroinitializer), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @sign_bits(
; CHECK: @stockade.check(ptr %p, i64 24,
define void @sign_bits(ptr %p, <4 x i64> %v) {
  call void @llvm.x86.avx2.maskstore.q.256(ptr %p, <4 x i64> <i64 -1, i64 0, i64 -1, i64 1>, <4 x i64> %v), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @narrowed(
; CHECK: @stockade.check(ptr %p, i64 6,
define void @narrowed(ptr %p, <8 x i64> %v) {
  call void @llvm.x86.avx512.mask.pmov.qw.mem.512(ptr %p, <8 x i64> %v, i8 7), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @compressed(
; CHECK: @stockade.check(ptr %p, i64 8,
define void @compressed(ptr %p, <4 x i32> %v) {
  call void @llvm.masked.compressstore.v4i32(<4 x i32> %v, ptr %p, <4 x i1> <i1 0, i1 1, i1 0, i1 1>), !stockade.checked !{}
  ret void
}
