; An intrinsic of unknown extent has its start checked, and is named.
; RUN: %opt -passes=stockade-confine %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNING <%t

; CHECK: @stockade.check(ptr %p, i64 1,
; WARNING: only the start of what llvm.x86.clzero writes is checked, in f
define void @f(ptr %p) {
  call void @llvm.x86.clzero(ptr %p), !stockade.checked !{}
  ret void
}
