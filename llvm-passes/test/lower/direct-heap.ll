; Only a program that may switch to a private heap pays for asking.
; RUN: %opt -passes=stockade-lower %s | FileCheck %s
; RUN: sed 's/@other/@__stockade_set_heap_mode/' %s | %opt -passes=stockade-lower \
; RUN:   | FileCheck %s --check-prefix=PRIVATE --implicit-check-not=direct

; CHECK: call ptr @__stockade_direct_unsafe_alloc(i64 %n, i64 8)
; CHECK: call ptr @__stockade_direct_unsafe_alloc(i64 32, i64 16)
; CHECK: call ptr @__stockade_unsafe_alloc(i64 %n, i64 16)
; CHECK: call ptr @__stockade_unsafe_alloc(i64 64, i64 64)
; CHECK: call void @__stockade_direct_free(
; PRIVATE: call void @__stockade_free(
define void @f(i64 %n) {
  %a = call ptr @__stockade_unsafe_alloc(i64 %n, i64 8)
  %b = call ptr @__stockade_unsafe_alloc(i64 32, i64 16)
  %c = call ptr @__stockade_unsafe_alloc(i64 %n, i64 16)
  %d = call ptr @__stockade_unsafe_alloc(i64 64, i64 64)
  call void @__stockade_free(ptr %a)
  call void @other(i8 0)
  ret void
}

declare ptr @__stockade_unsafe_alloc(i64, i64)
declare void @__stockade_free(ptr)
declare void @other(i8)
