; A suspect pointer is tested against the wider range, and shares no test with
; an untrusted one.
; RUN: %opt -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK: load i64, ptr @__stockade_suspect_range_size
; CHECK: @__stockade_check_suspect(ptr %p, i64 8,
; CHECK: store i64 0
; CHECK: lshr i64 {{.*}}, 36
; CHECK: @__stockade_check_slow(ptr %next, i64 8,
; CHECK: store i64 1
; CHECK: @__stockade_check_suspect_free(ptr %p,
define void @f(ptr %p) {
  store i64 0, ptr %p, !stockade.suspect !{}
  %next = getelementptr i8, ptr %p, i64 8
  store i64 1, ptr %next, !stockade.checked !{}
  call void @free(ptr %p), !stockade.suspect !{}
  ret void
}

declare void @free(ptr)
