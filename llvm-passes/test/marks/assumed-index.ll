; RUN: %opt -passes=stockade-expand-marks %s | FileCheck %s
; No assumption may vouch for an index. One about a length near isize::MAX stays.

; CHECK-NOT: @llvm.assume(i1 %in.range)
; CHECK: @llvm.assume(i1 %is.length)
define void @assume(i64 %index, i64 %length) {
  %in.range = icmp ult i64 %index, %length
  call void @llvm.assume(i1 %in.range)
  %is.length = icmp ule i64 %length, 9223372036854775807
  call void @llvm.assume(i1 %is.length)
  ret void
}
