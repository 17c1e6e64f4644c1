; An allocator in C is started by a marked call, before its own constructor.
; RUN: %opt -passes='stockade-gate,default<O2>' %s | FileCheck %s

; CHECK: @llvm.global_ctors = {{.*}} i32 1, ptr @stockade.callback.stockade.start_allocator
; CHECK-LABEL: define internal void @stockade.start_allocator(
; CHECK: store volatile i64 1
; CHECK-NEXT: call ptr @pool_allocate(i64 1)
; CHECK: call void @pool_free(

define internal ptr @allocate(i64 %size, i64 %align) "stockade-allocator"="alloc" "stockade-in-allocator" {
  %block = call ptr @pool_allocate(i64 %size)
  ret ptr %block
}

define internal void @release(ptr %block, i64 %size, i64 %align) "stockade-allocator"="dealloc" "stockade-in-allocator" {
  call void @pool_free(ptr %block)
  ret void
}

declare ptr @pool_allocate(i64)
declare void @pool_free(ptr)
