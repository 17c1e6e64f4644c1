; Each stub tells the gate in r11 how many bytes to copy.
; RUN: %opt -passes=stockade-gate %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

define void @f(ptr %p) {
; CHECK: movl $$0, %r11d
  call void (...) @c(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, double 7.0), !stockade.gated !{}
; CHECK: movl $$16, %r11d
  call void (...) @c(i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i8 7, i32 8), !stockade.gated !{}
; CHECK: movl $$8, %r11d
  call void (...) @c([9 x double] zeroinitializer), !stockade.gated !{}
; CHECK: movl $$96, %r11d
  call void (...) @c(ptr byval([3 x i8]) %p, ptr byval([60 x i8]) align 32 %p), !stockade.gated !{}
; CHECK: movl $$32, %r11d
  call void (...) @c(ptr byval(i64) %p, x86_fp80 0xK0), !stockade.gated !{}
; CHECK: movl $$32, %r11d
  call win64cc void @windows(i64 1), !stockade.gated !{}
  ret void
}

declare void @c(...)
declare win64cc void @windows(i64)
