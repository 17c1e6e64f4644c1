; RUN: %opt -passes=stockade-drop-safe-marks %s | FileCheck %s
; A mark goes if every write through it is known to be within one local.

declare ptr @stockade.untrusted.dep(ptr)
declare void @opaque(ptr)

; CHECK-LABEL: @inside(
; CHECK-NOT: stockade.untrusted
define void @inside() {
  %local = alloca [8 x i8]
  %marked = call ptr @stockade.untrusted.dep(ptr %local)
  %last = getelementptr i8, ptr %marked, i64 4
  store i32 0, ptr %last
  ret void
}

; CHECK-LABEL: @one_byte_over(
; CHECK: stockade.untrusted
define void @one_byte_over() {
  %local = alloca [8 x i8]
  %marked = call ptr @stockade.untrusted.dep(ptr %local)
  %last = getelementptr inbounds i8, ptr %marked, i64 5
  store i32 0, ptr %last
  ret void
}

; CHECK-LABEL: @passed_on(
; CHECK: stockade.untrusted
define void @passed_on() {
  %local = alloca [8 x i8]
  %marked = call ptr @stockade.untrusted.dep(ptr %local)
  call void @opaque(ptr %marked)
  ret void
}
