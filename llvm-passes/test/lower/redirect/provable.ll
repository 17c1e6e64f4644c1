; A slot goes back to the native stack only together with its redirection.
; RUN: %opt -stockade-option=confinement=mask \
; RUN:   -passes=stockade-relocate,stockade-confine,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @in_bounds(
; CHECK-NEXT: %slot = alloca
; CHECK-NEXT: store i64 0, ptr %slot
define void @in_bounds() {
  %slot = alloca [16 x i8], !stockade.class !{!"unsafe"}
  store i64 0, ptr %slot, !stockade.checked !{}, !stockade.in_region !{}
  ret void
}

; CHECK-LABEL: @any_index(
; CHECK: %slot = getelementptr i8, ptr %unsafe.frame
; CHECK: %element = getelementptr i8, ptr %slot, i64 %i
; CHECK: [[MASKED:%.*]] = inttoptr
; CHECK-NEXT: store i8 0, ptr [[MASKED]]
define void @any_index(i64 %i) {
  %slot = alloca [16 x i8], !stockade.class !{!"unsafe"}
  %element = getelementptr inbounds i8, ptr %slot, i64 %i
  store i8 0, ptr %element, !stockade.checked !{}, !stockade.in_region !{}
  ret void
}
