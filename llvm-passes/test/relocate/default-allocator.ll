; Unsafe sites bypass the default allocator, and an unsafe block stays unsafe
; when it is reallocated, whatever its alignment.
; RUN: %opt -passes=stockade-relocate %s | FileCheck %s --implicit-check-not=noinline

; CHECK-LABEL: define void @f(
define void @f() {
; CHECK: call ptr @alloc(i64 8, i64 8)
  call ptr @alloc(i64 8, i64 8)
; CHECK: call ptr @__stockade_unsafe_alloc(i64 16, i64 8)
  call ptr @alloc(i64 16, i64 8), !stockade.class !{!"unsafe"}
  ret void
}

define ptr @alloc(i64 %size, i64 %align) noinline "stockade-allocator"="alloc" {
  %block = call ptr @__rdl_alloc(i64 %size, i64 %align)
  ret ptr %block
}

; CHECK-LABEL: define ptr @resize(
; CHECK: load i64, ptr @__stockade_region_base
; CHECK: call ptr @__rdl_realloc(
; CHECK: call ptr @__stockade_realloc(ptr %old, i64 %new)
; CHECK: call ptr @__stockade_unsafe_alloc(i64 %new, i64 %align)
; CHECK: call void @__stockade_free(ptr %old)
define ptr @resize(ptr %old, i64 %size, i64 %align, i64 %new) noinline "stockade-allocator"="realloc" {
  %block = call ptr @__rdl_realloc(ptr %old, i64 %size, i64 %align, i64 %new)
  ret ptr %block
}

declare ptr @__rdl_alloc(i64, i64)
declare ptr @__rdl_realloc(ptr, i64, i64, i64)
