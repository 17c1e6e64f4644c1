; An allocator that wraps libc's sees unsafe allocations too. Only the block
; that it returns changes class, not its own bookkeeping.
; RUN: %opt -passes=stockade-relocate %s | FileCheck %s

@count = global i64 0
@log = global ptr null

; CHECK-LABEL: define ptr @f(
; CHECK: call ptr @alloc.unsafe(
define ptr @f() {
  %block = call ptr @alloc(i64 16, i64 8), !stockade.class !{!"unsafe"}
  ret ptr %block
}

define ptr @alloc(i64 %size, i64 %align) "stockade-allocator"="alloc" {
  atomicrmw add ptr @count, i64 1 monotonic
  %entry = call ptr @malloc(i64 24)
  store ptr %entry, ptr @log
  %header = call ptr @system(i64 %size)
  %block = getelementptr i8, ptr %header, i64 16
  ret ptr %block
}

; CHECK-LABEL: define ptr @system(
; CHECK: call i32 @__stockade_safe_posix_memalign(
define ptr @system(i64 %size) {
  %out = alloca ptr
  store ptr null, ptr %out
  call i32 @posix_memalign(ptr %out, i64 64, i64 %size)
  %block = load ptr, ptr %out
  ret ptr %block
}

; CHECK-LABEL: define internal ptr @alloc.unsafe(
; CHECK: atomicrmw add ptr @count
; CHECK: call ptr @__stockade_safe_malloc(i64 24)
; CHECK: call ptr @system.unsafe(
; CHECK-LABEL: define internal ptr @system.unsafe(
; CHECK: call i32 @posix_memalign(

declare ptr @malloc(i64)
declare i32 @posix_memalign(ptr, i64, i64)
