; For every pointer and index, a write stays in the pointer's slot or the runtime judges it.
;
; DEFINE: %{lower} = %opt -passes=stockade-confine,stockade-lower
; DEFINE: %{prove} = %python %S/Inputs/prove.py slots=4294967296
; RUN: %{lower} -stockade-option=slot-size=4294967296 %s | %{prove} | FileCheck %s
;
; Control: the prover must object when the test is missing.
; RUN: %{lower} %s | %{prove} | FileCheck %s --check-prefix=UNDIVIDED

; CHECK: element: proved
; UNDIVIDED: element: can leave its arena
define void @element(ptr %p, i64 %i) {
  %element = getelementptr inbounds nuw i64, ptr %p, i64 %i
  store i64 0, ptr %element, !stockade.checked !{}
  ret void
}

; CHECK: fill: proved
define void @fill(ptr %p, i64 %row, i64 %column, i64 %length) {
  %start = getelementptr inbounds i64, ptr %p, i64 %row
  %cell = getelementptr inbounds i8, ptr %start, i64 %column
  call void @llvm.memset.p0.i64(ptr %cell, i8 0, i64 %length, i1 false), !stockade.checked !{}
  ret void
}
