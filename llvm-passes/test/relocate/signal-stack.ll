; Only std's question finds the runtime's signal stack. A program gets the truth.
; RUN: %opt -passes=stockade-relocate %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

declare i32 @sigaltstack(ptr, ptr)

; CHECK-LABEL: @of_std(
; CHECK-NEXT: call void @__stockade_lend_signal_stack()
; CHECK-NEXT: call i32 @sigaltstack(ptr null
; CHECK-NEXT: call i32 @sigaltstack(ptr %stack
define void @of_std(ptr %stack) {
  call i32 @sigaltstack(ptr null, ptr %stack)
  call i32 @sigaltstack(ptr %stack, ptr null)
  ret void
}

; CHECK-LABEL: @of_program(
; CHECK-NEXT: call i32 @sigaltstack(ptr null
define void @of_program(ptr %stack) {
  call i32 @sigaltstack(ptr null, ptr %stack) "stockade-caller"="program"
  ret void
}
