; The comparison with a limit also serves for a length, and for the test of the
; step that it replaces.
;
; DEFINE: %{prove} = %python %S/Inputs/prove.py slots=4294967296
; RUN: %opt -stockade-option=slot-size=4294967296 -passes=stockade-confine,stockade-lower %s > %t
; RUN: %{prove} < %t | FileCheck %s
; RUN: grep -c '%%limit.* = select' %t | grep -x 2
;
; Control: the prover must object if the cold path does not test the step.
; RUN: sed '/call.*check_arena(/d' %t | %{prove} | FileCheck %s --check-prefix=BLIND

; CHECK: fill: proved
define void @fill(ptr %p, i64 %i, i64 %n) {
  br label %loop
loop:
  %field = getelementptr i8, ptr %p, i64 262144
  %element = getelementptr inbounds nuw i64, ptr %field, i64 %i
  call void @llvm.memset.p0.i64(ptr %element, i8 0, i64 %n, i1 false), !stockade.checked !{}
  br label %loop
}

; CHECK: write_after_step: proved
; BLIND: write_after_step: can leave its arena
define void @write_after_step(ptr %p, i64 %i) {
  br label %loop
loop:
  %element = getelementptr i64, ptr %p, i64 %i
  %stays = call i1 @stockade.stays_in_arena(ptr %p, ptr %element)
  br i1 %stays, label %write, label %judge
judge:
  call preserve_allcc void @__stockade_check_arena(ptr %p, ptr %element, ptr null)
  br label %write
write:
  store i64 0, ptr %element, !stockade.checked !{}
  br label %loop
}

declare i1 @stockade.stays_in_arena(ptr, ptr) memory(none) nounwind willreturn
declare preserve_allcc void @__stockade_check_arena(ptr, ptr, ptr)

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"whole-program", i32 1}
