; A test that serves several blocks keeps all their writes in the region or its guards.
;
; DEFINE: %{lower} = %opt -passes='stockade-confine,function(stockade-share-tests),stockade-lower'
; DEFINE: %{prove} = %python %S/Inputs/prove.py
; RUN: %{lower} %s | tee %t | %{prove} | FileCheck %s
; RUN: grep freeze %t
;
; Control: the prover must object if a failed test leads to the blocks without checks.
; RUN: sed -E 's/(label %%[0-9]+), label %%[0-9]+, !prof/\1, \1, !prof/' %t \
; RUN:   | %{prove} | FileCheck %s --check-prefix=UNTESTED

; CHECK: farthest_fields: proved
; UNTESTED: farthest_fields: can write outside
define void @farthest_fields(ptr %p) {
  %above = getelementptr inbounds i8, ptr %p, i64 262144
  %below = getelementptr inbounds i8, ptr %p, i64 -262144
  %beyond = getelementptr inbounds i8, ptr %p, i64 -1048577
  br label %first
first:
  call void @llvm.memset.p0.i64(ptr %above, i8 0, i64 262144, i1 false), !stockade.checked !{}
  br label %second
second:
  store i64 0, ptr %below, !stockade.checked !{}
  store i8 0, ptr %beyond, !stockade.checked !{}
  ret void
}
