; RUN: %opt -passes='stockade-expand-marks,function(sroa)' %s | FileCheck %s
; A mark on the address of a value becomes a mark on each pointer in it.

declare void @stockade.mark.untrusted.dep(ptr, ...)

; CHECK: [[MARKED:%.*]] = call ptr @stockade.untrusted.dep(ptr %pointer)
; CHECK: ret ptr [[MARKED]]
define ptr @made(ptr %pointer) {
  %value = alloca ptr
  store ptr %pointer, ptr %value
  call void (ptr, ...) @stockade.mark.untrusted.dep(ptr %value, i64 0, i64 0)
  %result = load ptr, ptr %value
  ret ptr %result
}
