; A write is tested against its pointer only if its offset could cross the gap.
; RUN: %opt -stockade-option=slot-size=137438953472 -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @wide_index(
; CHECK: xor i64
; CHECK: lshr i64 {{.*}}, 37
; CHECK: @__stockade_check_arena(ptr %p, ptr %element,
; CHECK-NOT: check_arena
define void @wide_index(ptr %p, i64 %i) {
  %element = getelementptr inbounds [2 x i32], ptr %p, i64 %i
  store i32 0, ptr %element, !stockade.checked !{}
  %second = getelementptr inbounds i8, ptr %element, i64 4
  store i32 0, ptr %second, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @narrow_index(
; CHECK-NOT: check_arena
; CHECK: ret void
define void @narrow_index(ptr %p, i32 %i) {
  %wide = sext i32 %i to i64
  %element = getelementptr inbounds i64, ptr %p, i64 %wide
  store i64 0, ptr %element, !stockade.checked !{}
  ret void
}
