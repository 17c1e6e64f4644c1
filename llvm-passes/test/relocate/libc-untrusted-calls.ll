; Unsafe, checked and gated calls keep the names that the runtime hooks.
; RUN: %opt -passes=stockade-relocate %s | FileCheck %s

define void @f(ptr %p) {
; CHECK: call ptr @malloc(i64 8)
  call ptr @malloc(i64 8), !stockade.class !{!"unsafe"}
; CHECK: call ptr @malloc(i64 16)
  call ptr @malloc(i64 16), !stockade.gated !{}
; CHECK: call i32 @munmap(
  call i32 @munmap(ptr %p, i64 4096), !stockade.checked !{}
; CHECK: [[FRESH:%.*]] = icmp eq ptr %p, null
; CHECK: select i1 [[FRESH]], ptr @realloc, ptr @__stockade_realloc
  call ptr @realloc(ptr %p, i64 8), !stockade.class !{!"unsafe"}
  ret void
}

declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare i32 @munmap(ptr, i64)
