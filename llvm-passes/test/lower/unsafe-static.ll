; A static is outside the region, so it is tested against its own bounds.
; RUN: %opt -passes=stockade-relocate,stockade-confine,stockade-lower %s | FileCheck %s

@table = global [16 x i32] zeroinitializer, !stockade.class !{!"unsafe"}

; CHECK: [[OFFSET:%.*]] = sub i64 %{{.*}}, ptrtoint (ptr @table to i64)
; CHECK: icmp ule i64 [[OFFSET]], 60
; CHECK: @__stockade_check_slow(ptr %element, i64 4,
define void @f(i64 %i) {
  %element = getelementptr i32, ptr @table, i64 %i
  store i32 0, ptr %element, !stockade.checked !{}
  ret void
}
