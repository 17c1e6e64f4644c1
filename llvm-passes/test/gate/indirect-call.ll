; RUN: %opt -passes=stockade-gate %s | FileCheck %s
; RUN: %opt -passes='stockade-gate,default<O2>' %s | llc -relocation-model=pic \
; RUN:   | FileCheck %s --check-prefix=ASM
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define i32 @f(
; ASM-LABEL: f:
define i32 @f(ptr %target, i8 %byte) personality ptr @personality {
; CHECK-NEXT: %result = invoke i32 (ptr, i8, ...) @stockade.gate.pointer(ptr nest %target, i8 signext %byte, double 1.0
; CHECK-NEXT: to label %done unwind label %failed
; ASM: movq %rdi, %r10
; ASM: callq stockade.gate.pointer
  %result = invoke i32 (i8, ...) %target(i8 signext %byte, double 1.0)
      to label %done unwind label %failed, !stockade.gated !{}
done:
  ret i32 %result
failed:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 0
}

declare i32 @personality(...)
