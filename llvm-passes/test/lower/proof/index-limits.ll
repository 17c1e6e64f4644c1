; An index below its limit leads into the region, and not out of the base's arena.
;
; DEFINE: %{lower} = %opt -stockade-option=slot-size=4294967296 -passes=stockade-confine,stockade-lower
; DEFINE: %{prove} = %python %S/Inputs/prove.py slots=4294967296
; RUN: %{lower} %s | tee %t | %{prove} | FileCheck %s
;
; C loads the size of the region, so there the proof covers every size.
; RUN: sed 's/"whole-program"/"stockade.separate"/' %s | %{lower} \
; RUN:   | sed 's/@__stockade_slot_size/@__stockade_region_size/; /check_arena(/d' \
; RUN:   | %python %S/Inputs/prove.py any | FileCheck %s
;
; Control: the prover must object to a limit that takes no notice of the base.
; RUN: sed -E '/%%limit/s/, i64 0$/, i64 1/' %t | %{prove} | FileCheck %s --check-prefix=BLIND

; CHECK: scatter: proved
; BLIND: scatter: can write outside
define void @scatter(ptr %p, i64 %i) {
  br label %loop
loop:
  %field = getelementptr i8, ptr %p, i64 262144
  %element = getelementptr inbounds nuw i64, ptr %field, i64 %i
  call void @llvm.memset.p0.i64(ptr %element, i8 0, i64 262144, i1 false), !stockade.checked !{}
  br label %loop
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"whole-program", i32 1}
