; A static with an unproven write is neither split nor taken for a constant.
; RUN: %opt -passes='stockade-relocate,stockade-confine,lto<O3>' %s | FileCheck %s

; CHECK: @table = internal global [4 x i64] zeroinitializer, {{.*}}#[[ATTRS:[0-9]+]]
; CHECK: attributes #[[ATTRS]] = { "bss-section"="stockade_bss"
@table = internal global [4 x i64] zeroinitializer, !stockade.class !{!"unsafe"}

define void @f(i64 %index) {
  %element = getelementptr i64, ptr @table, i64 %index
  store i64 0, ptr %element, !stockade.checked !{}
  ret void
}
