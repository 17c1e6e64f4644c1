; Only a function that a pointer can reach has tags. A pointer and a 64-bit
; integer give the same one, since LLVM merges such functions.
; RUN: %opt -passes=stockade-tag-functions %s | FileCheck %s

@table = constant [3 x ptr] [ptr @pointer, ptr @number, ptr @float]

; CHECK: @pointer(ptr %0) prefix {{.*}}, i32 0, i32 [[TAG:-[0-9]+]]]
define internal void @pointer(ptr) {
  ret void
}

; CHECK: @number(i64 %0) prefix {{.*}}, i32 0, i32 [[TAG]]]
define internal void @number(i64) {
  ret void
}

; CHECK: @float(float %0) prefix
; CHECK-NOT: [[TAG]]
define internal void @float(float) {
  ret void
}

; CHECK: @only_called() {
define internal void @only_called() {
  ret void
}
