; Trusted calls go to the runtime, because the plain names give unsafe memory.
; RUN: %opt -passes=stockade-relocate %s | FileCheck %s

define void @f(ptr %out) {
; CHECK: %block = call ptr @__stockade_safe_malloc(i64 8)
  %block = call ptr @malloc(i64 8)
; CHECK: call ptr @__stockade_realloc(ptr %block, i64 16)
  %grown = call ptr @realloc(ptr %block, i64 16)
; CHECK: call void @__stockade_free(ptr %grown)
  call void @free(ptr %grown)
; CHECK: call i32 @__stockade_safe_posix_memalign(
  call i32 @posix_memalign(ptr %out, i64 64, i64 64), !stockade.checked !{}
; CHECK: call ptr @__stockade_safe_mmap(
  %pages = call ptr @mmap64(ptr null, i64 4096, i32 3, i32 34, i32 -1, i64 0)
; CHECK: call i32 @__stockade_munmap(
  call i32 @munmap(ptr %pages, i64 4096)
  ret void
}

declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)
declare i32 @posix_memalign(ptr, i64, i64)
declare ptr @mmap64(ptr, i64, i32, i32, i32, i64)
declare i32 @munmap(ptr, i64)
