; A base that equals the remembered one, with a short index and a short length,
; leads into the region, and not out of the base's arena.
;
; DEFINE: %{prove} = %python %S/Inputs/prove.py slots=4294967296
; RUN: %opt -stockade-option=slot-size=4294967296 -passes=stockade-confine,stockade-lower %s > %t
; RUN: %{prove} < %t | FileCheck %s
; RUN: grep -c '%%known.* = alloca' %t | grep -x 2
;
; Control: the prover must object if any base is remembered.
; RUN: sed -E 's/(select i1 [^,]+, (i64 [^,]+)), .*/\1, \2/' %t | %{prove} | FileCheck %s --check-prefix=BLIND

; CHECK: append: proved
; BLIND: append: can remember a base without room
define void @append(ptr %home, i64 %i, i64 %n) {
  br label %loop
loop:
  %p = load ptr, ptr %home
  %field = getelementptr i8, ptr %p, i64 262144
  %element = getelementptr inbounds nuw i64, ptr %field, i64 %i
  call void @llvm.memset.p0.i64(ptr %element, i8 0, i64 %n, i1 false), !stockade.checked !{}
  br label %loop
}

; CHECK: append_after_step: proved
define void @append_after_step(ptr %home, i64 %i) {
  br label %loop
loop:
  %p = load ptr, ptr %home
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
