; An allocator that may return a block it has kept serves safe objects only,
; even though it also calls malloc. Unsafe blocks never reach its free list.
; RUN: %opt -passes=stockade-relocate %s 2>%t | FileCheck %s
; RUN: FileCheck %s --check-prefix=SAID <%t

; SAID: warning: {{.*}}is shown only the allocations of safe objects

@spare = global ptr null

; CHECK-LABEL: define ptr @f(
; CHECK: call ptr @__stockade_unsafe_alloc(
define ptr @f() {
  %block = call ptr @alloc(i64 16, i64 8), !stockade.class !{!"unsafe"}
  ret ptr %block
}

; CHECK-LABEL: define ptr @alloc(
; CHECK: call ptr @__stockade_safe_malloc(
define ptr @alloc(i64 %size, i64 %align) "stockade-allocator"="alloc" "stockade-in-allocator" {
  %kept = load ptr, ptr @spare
  %fresh = call ptr @malloc(i64 %size)
  %none = icmp eq ptr %kept, null
  %block = select i1 %none, ptr %fresh, ptr %kept
  ret ptr %block
}

; CHECK-LABEL: define void @dealloc(
; CHECK: load i64, ptr @__stockade_region_base
; CHECK: call void @__stockade_free(ptr %block)
; CHECK-NEXT: ret void
; CHECK: store ptr %block, ptr @spare
define void @dealloc(ptr %block, i64 %size, i64 %align) "stockade-allocator"="dealloc" {
  store ptr %block, ptr @spare
  ret void
}

declare ptr @malloc(i64)
