; RUN: %opt -passes=stockade-gate %s | FileCheck %s
; RUN: sed s/@pool_allocate/@malloc/ %s | %opt -passes=stockade-gate \
; RUN:   | FileCheck %s --check-prefix=LIBC --implicit-check-not=foreign_allocator

; CHECK: @__stockade_foreign_allocator = weak hidden constant
; CHECK-LABEL: define ptr @allocate(
; LIBC: call ptr @malloc(
define ptr @allocate(i64 %size) "stockade-in-allocator" {
; CHECK-NEXT: [[FLAG:%.*]] = call {{.*}}@__stockade_in_allocator
; CHECK-NEXT: store volatile i64 1, ptr [[FLAG]]
; CHECK-NEXT: call ptr @pool_allocate(
; CHECK-NEXT: store volatile i64 0, ptr [[FLAG]]
  %block = call ptr @pool_allocate(i64 %size), !stockade.gated !{}
  ret ptr %block
}

declare ptr @pool_allocate(i64)
