; RUN: %classify %s | FileCheck %s
; What libc writes is unsafe and range-checked. What it only reads stays safe.

declare ptr @stockade.foreign.dep(ptr)
declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)

; CHECK: %filled = alloca [8 x i8], align 1, !stockade.class
; CHECK: %sent = alloca [8 x i8], align 1{{$}}
; CHECK: call i64 @read({{.*}}, !stockade.checked
; CHECK-NOT: stockade.gated
define void @main() {
  %filled = alloca [8 x i8]
  %sent = alloca [8 x i8]
  %reader = call ptr @stockade.foreign.dep(ptr @read)
  call i64 %reader(i32 0, ptr %filled, i64 8)
  %writer = call ptr @stockade.foreign.dep(ptr @write)
  call i64 %writer(i32 1, ptr %sent, i64 8)
  ret void
}
