; RUN: %opt -passes=stockade-gate %s | llc | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK: .section stockade_safe_data,"aw",@progbits
; CHECK: counter:
@counter = global i64 1
; CHECK: .section stockade_safe_bss,"aw",@nobits
; CHECK: zeroed:
@zeroed = global i64 0
; CHECK: .data
; CHECK: exposed:
@exposed = global i64 1, !stockade.class !{!"unsafe"}
; CHECK: .section .rodata
; CHECK: fixed:
@fixed = constant i64 1
; CHECK: .section chosen
; CHECK: placed:
@placed = global i64 1, section "chosen"
; CHECK: .section stockade_placed
; CHECK: .quad placed
; CHECK-NEXT: .quad 8
