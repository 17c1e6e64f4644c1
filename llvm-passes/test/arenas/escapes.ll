; Untrusted arithmetic is tested where its result leaves the function.
; RUN: %opt -stockade-option=slot-size=137438953472 \
; RUN:   -passes=stockade-keep-escapes,stockade-remove-marks,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @returned(
; CHECK: @__stockade_keep_in_arena(
; CHECK: select i1 %is_there, ptr %kept, ptr null
define ptr @returned(ptr %p, i64 %i, i1 %is_there) {
  %element = getelementptr inbounds i8, ptr %p, i64 %i
  %marked = call ptr @stockade.untrusted.app(ptr %element)
  %option = select i1 %is_there, ptr %marked, ptr null
  ret ptr %option
}

; CHECK-LABEL: @read_elsewhere(
; CHECK: @__stockade_keep_in_arena(
; CHECK: call void @look(
; CHECK-NOT: keep_in_arena
; CHECK: ret ptr %element
define ptr @read_elsewhere(ptr %p, i64 %i) {
  %element = getelementptr inbounds i8, ptr %p, i64 %i
  %marked = call ptr @stockade.untrusted.app(ptr %element)
  call void @look(ptr readonly captures(none) %marked)
  ret ptr %element
}

declare ptr @stockade.untrusted.app(ptr)
declare void @look(ptr)
