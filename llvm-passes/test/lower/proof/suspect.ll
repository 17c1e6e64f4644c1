; For every address, a suspect write lies in the wider range or its guards, or the runtime judges it.
;
; RUN: %opt -passes=stockade-confine,stockade-lower %s | tee %t | %python %S/Inputs/prove.py suspect | FileCheck %s
;
; Control: the prover must object when the cold path judges another length.
; RUN: sed '/check_suspect(/s/i64 8,/i64 1,/' %t | %python %S/Inputs/prove.py suspect | FileCheck %s --check-prefix=SHORT

; CHECK: word: proved
; SHORT: word: can write outside
define void @word(ptr %p) {
  store i64 0, ptr %p, !stockade.suspect !{}
  ret void
}

; CHECK: fill: proved
define void @fill(ptr %p, i64 %length) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %length, i1 false), !stockade.suspect !{}
  ret void
}
