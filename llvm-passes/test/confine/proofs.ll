; A check goes only if arithmetic alone shows that the write is in bounds.
; RUN: %opt -passes='stockade-confine,stockade-lower' %s | FileCheck %s

@table = global [16 x i32] zeroinitializer

; CHECK-LABEL: @last_element(
; CHECK-NOT: check_slow
define void @last_element() {
  store i32 0, ptr getelementptr (i8, ptr @table, i64 60), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @masked_index(
; CHECK-NOT: check_slow
define void @masked_index(i64 %i) {
  %index = and i64 %i, 15
  %element = getelementptr i32, ptr @table, i64 %index
  store i32 0, ptr %element, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @one_byte_over(
; CHECK: check_slow
define void @one_byte_over() {
  store i32 0, ptr getelementptr (i8, ptr @table, i64 61), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @promised_index(
; CHECK: check_slow
define void @promised_index(i64 range(i64 0, 16) %i) {
  %small = icmp ult i64 %i, 16
  call void @llvm.assume(i1 %small)
  %element = getelementptr inbounds nuw i32, ptr @table, i64 %i
  store i32 0, ptr %element, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @promised_size(
; CHECK: check_slow
define void @promised_size(ptr dereferenceable(64) %p) {
  store i32 0, ptr %p, !stockade.checked !{}
  ret void
}
