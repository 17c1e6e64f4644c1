; The lean gate keeps no register but rbp, so its caller must not count on any.
; RUN: %opt -passes=stockade-gate %s | llc -relocation-model=pic | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: keeps_a_value:
; CHECK-COUNT-5: pushq %r{{bx|12|13|14|15}}
; CHECK: movq %rdi, {{.*}}(%rbp)
; CHECK: callq stockade.gate.plain
; CHECK-NEXT: addq {{.*}}(%rbp), %rax
define i64 @keeps_a_value(i64 %kept) "frame-pointer"="all" {
  %result = call i64 @plain(), !stockade.gated !{}
  %sum = add i64 %result, %kept
  ret i64 %sum
}

; CHECK-LABEL: passes_as_c_does:
; CHECK-DAG: movl $1, %edi
; CHECK-DAG: movl $2, %esi
; CHECK-DAG: movl $3, %edx
; CHECK-DAG: movl $4, %ecx
; CHECK-DAG: movl $5, %r8d
; CHECK-DAG: movl $6, %r9d
; CHECK-DAG: xorps %xmm0, %xmm0
; CHECK: callq stockade.gate.mixed
define void @passes_as_c_does() {
  call void @mixed(ptr sret([4 x i64]) inttoptr (i64 1 to ptr), i8 zeroext 2, double 0.0, i32 3, i16 signext 4, i64 5, i64 6), !stockade.gated !{}
  ret void
}

; These need rdx on the way back, and rax on the way there.
define void @others() {
  call { i64, i64 } @pair(), !stockade.gated !{}
  call i128 @wide(), !stockade.gated !{}
  call void (...) @variadic(double 1.0), !stockade.gated !{}
  ret void
}

; CHECK-LABEL: stockade.gate.plain:
; CHECK: jmp __stockade_lean_gate
; CHECK-LABEL: stockade.gate.pair:
; CHECK: jmp __stockade_gate
; CHECK-LABEL: stockade.gate.wide:
; CHECK: jmp __stockade_gate
; CHECK-LABEL: stockade.gate.variadic:
; CHECK: jmp __stockade_gate

declare i64 @plain()
declare void @mixed(ptr, i8, double, i32, i16, i64, i64)
declare { i64, i64 } @pair()
declare i128 @wide()
declare void @variadic(...)
