; For every address, length and base, a write that passes the emitted test lies
; in the region or its guards.
;
; DEFINE: %{lower} = %opt -passes=stockade-confine,stockade-lower
; DEFINE: %{prove} = %python %S/Inputs/prove.py
; RUN: %{lower} %s | %{prove} | FileCheck %s
;
; C loads the size of the region, so there the proof covers every size.
; RUN: sed 's/"whole-program"/"stockade.separate"/' %s \
; RUN:   | %{lower} | %{prove} any | FileCheck %s
;
; Controls: the prover must object to a test that is too wide, to one that
; ignores wrap-around, and to a cold path that checks too little.
; RUN: %{lower} %s | sed '/lshr/s/, 36/, 37/' \
; RUN:   | %{prove} | FileCheck %s --check-prefix=WIDE
; RUN: %{lower} %s | sed -E 's/= or i64 (%%[0-9]+), %%n/= or i64 \1, 0/' \
; RUN:   | %{prove} | FileCheck %s --check-prefix=WRAP
; RUN: %{lower} %s | sed '/check_slow/s/i64 16/i64 8/' \
; RUN:   | %{prove} | FileCheck %s --check-prefix=COLD

; CHECK: store: proved
; WIDE: store: can write outside
define void @store(ptr %p) {
  store i64 0, ptr %p, !stockade.checked !{}
  ret void
}

; CHECK: any_length: proved
; WRAP: any_length: can write outside
define void @any_length(ptr %p, i64 %n) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %n, i1 false), !stockade.checked !{}
  ret void
}

; CHECK: longer_than_the_guard: proved
define void @longer_than_the_guard(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 1048578, i1 false), !stockade.checked !{}
  ret void
}

; The farthest offsets and the longest write that still share one test.
; CHECK: shared_test: proved
; COLD: shared_test: can write outside
define void @shared_test(ptr %p) {
  %first = getelementptr inbounds i8, ptr %p, i64 262144
  store i8 0, ptr %first, !stockade.checked !{}
  %above = getelementptr inbounds i8, ptr %first, i64 262144
  call void @llvm.memset.p0.i64(ptr %above, i8 0, i64 262144, i1 false), !stockade.checked !{}
  store i128 0, ptr %p, !stockade.checked !{}
  %below = getelementptr inbounds i8, ptr %p, i64 -1048577
  store i8 0, ptr %below, !stockade.checked !{}
  ret void
}

; CHECK: neighbouring_elements: proved
define void @neighbouring_elements(ptr %p, i64 %i) {
  %this = getelementptr inbounds nuw i32, ptr %p, i64 %i
  store i32 0, ptr %this, !stockade.checked !{}
  %j = add nuw nsw i64 %i, 1
  %next = getelementptr inbounds nuw i32, ptr %p, i64 %j
  store i32 0, ptr %next, !stockade.checked !{}
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"whole-program", i32 1}
