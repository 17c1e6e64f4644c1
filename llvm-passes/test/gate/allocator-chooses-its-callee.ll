; The global allocator's call into C is marked, also if it chooses between two functions.
; RUN: %opt -passes=stockade-gate-calls %s | FileCheck %s

; CHECK-LABEL: define void @release(
; CHECK:      store volatile i64 1,
; CHECK-NEXT: call void %free(
; CHECK-NEXT: store volatile i64 0,
define void @release(ptr %block, i1 %is_small) "stockade-in-allocator" {
  %free = select i1 %is_small, ptr @my_free_small, ptr @my_free
  call void %free(ptr %block)
  ret void
}

define ptr @obtain(i64 %size) "stockade-in-allocator" {
  %block = call ptr @my_malloc(i64 %size)
  ret ptr %block
}

declare ptr @my_malloc(i64)
declare void @my_free(ptr)
declare void @my_free_small(ptr)
