; RUN: %opt -passes='stockade-expand-marks,function(sroa)' %s | FileCheck %s
; A field's size goes into the table, once, and its marks keep only its key.

declare void @stockade.field.saved(ptr, ...)
declare void @stockade.field.contents.dep(ptr, ...)

; CHECK: [[MARKED:%.*]] = call ptr @stockade.saved.ff(ptr %variable)
; CHECK: [[ANY:%.*]] = call ptr @stockade.saved.ff(ptr null)
; CHECK: call void (ptr, ...) @stockade.contents.dep(ptr [[ANY]], i64 8, i64 0)
; CHECK: ret ptr [[MARKED]]
define ptr @resume(ptr %variable) {
  %value = alloca ptr
  store ptr %variable, ptr %value
  call void (ptr, ...) @stockade.field.saved(ptr %value, i64 255, i64 24)
  call void (ptr, ...) @stockade.field.contents.dep(ptr %value, i64 255, i64 24, i64 8, i64 0)
  %result = load ptr, ptr %value
  ret ptr %result
}

; CHECK: !stockade.fields = !{[[ROW:![0-9]+]]}
; CHECK: [[ROW]] = !{!"ff", i64 24}
