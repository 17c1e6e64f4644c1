; RUN: %opt -stockade-option=region-size=4294967296 \
; RUN:   -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK: [[ADDRESS:%.*]] = ptrtoint ptr %p to i64
; CHECK: %region_base = load i64, ptr @__stockade_region_base
; CHECK: [[OFFSET:%.*]] = sub i64 [[ADDRESS]], %region_base
; CHECK: lshr i64 [[OFFSET]], 32
; CHECK: call preserve_allcc void @__stockade_check_slow(ptr %p, i64 8, ptr @stockade.site)
; CHECK: store i64 0, ptr %p
; CHECK-NOT: @stockade.check
define void @f(ptr %p) {
  store i64 0, ptr %p, !stockade.checked !{}
  ret void
}
