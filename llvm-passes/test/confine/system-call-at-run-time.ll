; A number that is not a constant is checked by its case, and gated if it has none.
; RUN: %opt -passes=stockade-confine,stockade-gate %s | FileCheck %s

; CHECK-LABEL: define i64 @any(
; CHECK: [[KNOWN:%.*]] = call i1 @stockade.check_choice.syscall.0({{.*}}, ptr @stockade.site{{.*}}, i32 4)
; CHECK: br i1 [[KNOWN]]
; CHECK: call i64 (i64, ...) @__stockade_raw_syscall(i64 %number, i64 %{{.*}}, ptr %p, i64 %n)
; CHECK: call i64 (i64, ...) @stockade.gate.__stockade_raw_syscall(
define i64 @any(i64 %number, i32 %fd, ptr %p, i64 %n) {
  %result = call i64 (i64, ...) @__stockade_raw_syscall(i64 %number, i32 %fd, ptr %p, i64 %n), !stockade.checked !{}, !stockade.gated !{}
  ret i64 %result
}

; CHECK-LABEL: define internal i1 @stockade.check_choice.syscall.0(
; CHECK: switch i64 {{.*}}, label %[[OTHER:.*]] [
; CHECK: i64 0, label %[[READ:[0-9]+]]
; CHECK: {{^}}[[OTHER]]:
; CHECK-NEXT: ret i1 false
; CHECK: {{^}}[[READ]]:
; CHECK: [[BUFFER:%.*]] = inttoptr i64 %2 to ptr
; CHECK: @stockade.check(ptr [[BUFFER]], i64 %3, ptr %7)
; CHECK: call i1 @stockade.check_choice.fcntl.2(

declare i64 @__stockade_raw_syscall(i64, ...)
