; Unsafe statics change section, and zeroed ones take no space in the file.
; One with a section of its own keeps it. Thread-locals are listed.
; RUN: %opt -passes=stockade-relocate %s | llc | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK: .section stockade_data,"aw",@progbits
; CHECK: filled:
@filled = global i64 1, !stockade.class !0
; CHECK: .section stockade_bss,"aw",@nobits
; CHECK: zeroed:
@zeroed = global [64 x i8] zeroinitializer, !stockade.class !0
; CHECK: .data
; CHECK: safe:
@safe = global i64 1

@placed = global [3 x i64] zeroinitializer, section "mine", !stockade.class !0
@local = thread_local global i32 0, !stockade.class !0
; CHECK: .section mine
; CHECK: placed:
; CHECK: .section stockade_tls,"a{{w?}}R"
; CHECK: .quad .Lstockade.locate.local
; CHECK-NEXT: .quad 4

!0 = !{!"unsafe"}
