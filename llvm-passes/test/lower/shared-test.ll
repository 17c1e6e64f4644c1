; Nearby writes share one test, but the cold path checks each exactly.
; RUN: %opt -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @fields(
; CHECK: icmp eq
; CHECK: @__stockade_check_slow(ptr %p, i64 8,
; CHECK-NEXT: [[FIELD:%.*]] = getelementptr i8, ptr %p, i64 64
; CHECK-NEXT: @__stockade_check_slow(ptr [[FIELD]], i64 4,
; CHECK-NOT: icmp eq
define void @fields(ptr %p) {
  store i64 0, ptr %p, !stockade.checked !{}
  %field = getelementptr i8, ptr %p, i64 64
  store i32 0, ptr %field, !stockade.checked !{}
  ret void
}

; The call may not return, and then the second write must not be reported.
; CHECK-LABEL: @across_a_call(
; CHECK: icmp eq
; CHECK: call void @other()
; CHECK: icmp eq
define void @across_a_call(ptr %p) {
  store i64 0, ptr %p, !stockade.checked !{}
  call void @other()
  %field = getelementptr i8, ptr %p, i64 64
  store i32 0, ptr %field, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @beyond_the_guard(
; CHECK: icmp eq
; CHECK: store i64
; CHECK: ptrtoint ptr %far
; CHECK: icmp eq
define void @beyond_the_guard(ptr %p) {
  store i64 0, ptr %p, !stockade.checked !{}
  %far = getelementptr i8, ptr %p, i64 1048576
  store i32 0, ptr %far, !stockade.checked !{}
  ret void
}

declare void @other()
