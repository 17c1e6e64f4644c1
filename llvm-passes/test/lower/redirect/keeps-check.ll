; RUN: %opt -stockade-option=confinement=mask \
; RUN:   -passes=stockade-confine %s | FileCheck %s --implicit-check-not=stockade.redirect

; CHECK-LABEL: @may_be_a_static(
; CHECK: @stockade.check(ptr %p, i64 8,
define void @may_be_a_static(ptr %p) {
  store i64 0, ptr %p, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @may_pass_the_guard(
; CHECK: @stockade.check(ptr %p, i64 %n,
; CHECK: @stockade.check(ptr %p, i64 2097152,
define void @may_pass_the_guard(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false), !stockade.checked !{}, !stockade.in_region !{}
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 2097152, i1 false), !stockade.checked !{}, !stockade.in_region !{}
  ret void
}
