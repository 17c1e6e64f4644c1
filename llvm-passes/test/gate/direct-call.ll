; RUN: %opt -passes=stockade-gate %s | FileCheck %s
; RUN: %opt -passes='stockade-gate,default<O2>' %s | llc -relocation-model=pic \
; RUN:   | FileCheck %s --check-prefix=ASM
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define i32 @f(
define i32 @f(ptr %p) {
; CHECK-NEXT: call i32 @foreign(ptr %p)
  %trusted = call i32 @foreign(ptr %p)
; CHECK-NEXT: call preserve_nonecc i32 @stockade.gate.foreign({{.*}}, ptr %p)
  %first = call i32 @foreign(ptr %p), !stockade.gated !{}
; CHECK-NEXT: notail call preserve_nonecc i32 @stockade.gate.foreign.{{[0-9]+}}({{.*}}, ptr %p)
  %second = call i32 @foreign(ptr %p), !stockade.gated !{}
  ret i32 %second
}

declare i32 @foreign(ptr) "stockade-library"="codec"

; The optimiser must not conclude from the stub's body that it never returns.
; ASM-LABEL: f:
; ASM: callq stockade.gate.foreign
; ASM: callq stockade.gate.foreign.
; ASM-LABEL: stockade.gate.foreign:
; ASM: "codec"
; ASM: .section stockade_gated
; ASM: .quad foreign
; ASM: .quad .Lstockade.site
; ASM: movq foreign@GOTPCREL(%rip), %r10
; ASM-NEXT: jmp __stockade_lean_gate
