; RUN: %opt -passes=stockade-confine %s | FileCheck %s

define void @f(ptr %p, ptr %from, i64 %n) {
; CHECK: @stockade.check(ptr %p, i64 %n,
; CHECK-NEXT: @llvm.memmove
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %from, i64 %n, i1 false), !stockade.checked !{}
; CHECK-NEXT: @stockade.check(ptr %p, i64 24,
; CHECK-NEXT: @llvm.va_copy
  call void @llvm.va_copy(ptr %p, ptr %from), !stockade.checked !{}
; CHECK-NEXT: @stockade.check(ptr %p, i64 4,
; CHECK-NEXT: @llvm.x86.sse.stmxcsr
  call void @llvm.x86.sse.stmxcsr(ptr %p), !stockade.checked !{}
; CHECK-NEXT: @stockade.check(ptr %p, i64 512,
; CHECK-NEXT: @llvm.x86.fxsave64
  call void @llvm.x86.fxsave64(ptr %p), !stockade.checked !{}
; CHECK-NEXT: @llvm.prefetch
  call void @llvm.prefetch(ptr %p, i32 1, i32 3, i32 1), !stockade.checked !{}
  ret void
}
