; RUN: %opt -passes=stockade-gate %s | FileCheck %s --implicit-check-not=stockade.gate.

define void @f(ptr %p) {
; CHECK: call i32 @_setjmp(
  call i32 @_setjmp(ptr %p), !stockade.gated !{}
; CHECK: call void @__stockade_free(
  call void @__stockade_free(ptr %p), !stockade.gated !{}
; CHECK: call void @f(
  call void @f(ptr %p), !stockade.gated !{}
; CHECK: call i32 @__stockade_pthread_getattr_np(
  call i32 @pthread_getattr_np(i64 0, ptr %p), !stockade.gated !{}
  ret void
}

declare i32 @_setjmp(ptr)
declare void @__stockade_free(ptr)
declare i32 @pthread_getattr_np(i64, ptr)
