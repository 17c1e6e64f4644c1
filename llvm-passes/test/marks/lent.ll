; A `lent` mark stays only on the uses by which its pointer could get lost.
; RUN: %opt -passes=stockade-drop-safe-marks %s | FileCheck %s

; CHECK-LABEL: @passed_on(
; CHECK: %lent = call ptr @stockade.lent.1f(ptr %field,
; CHECK: load i64, ptr %field
; CHECK: call void @take(ptr %lent)
define i64 @passed_on(ptr %field) {
  %lent = call ptr @stockade.lent.1f(ptr %field, i64 8, i64 1)
  %length = load i64, ptr %lent
  call void @take(ptr %lent)
  ret i64 %length
}

; CHECK-LABEL: @local(
; CHECK-NOT: stockade.lent
; CHECK: call void @take(ptr %slot)
define void @local() {
  %slot = alloca [16 x i8]
  %lent = call ptr @stockade.lent.1f(ptr %slot, i64 8, i64 1)
  call void @take(ptr %lent)
  ret void
}

declare ptr @stockade.lent.1f(ptr, i64, i64)
declare void @take(ptr)
