; RUN: %opt -passes=stockade-confine %s | FileCheck %s

; CHECK: @stockade.site = {{.*}} i32 3 }
; CHECK-LABEL: define void @f(
define void @f(ptr %p) {
; CHECK-NEXT: call void @dealloc(
  call void @dealloc(ptr %p, i64 8, i64 8)
; CHECK-NEXT: call preserve_allcc void @__stockade_check_free(ptr %p, ptr @stockade.site)
; CHECK-NEXT: call void @dealloc(
  call void @dealloc(ptr %p, i64 8, i64 8), !stockade.checked !{}
; CHECK-NEXT: call preserve_allcc void @__stockade_check_free(ptr %p, ptr @stockade.site)
; CHECK-NEXT: call ptr @realloc(
  call ptr @realloc(ptr %p, i64 8), !stockade.checked !{}
  ret void
}

declare void @dealloc(ptr, i64, i64) allockind("free") "alloc-family"="__rust_alloc"
declare ptr @realloc(ptr, i64)
