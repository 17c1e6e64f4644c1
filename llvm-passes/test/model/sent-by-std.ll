; RUN: %classify %s | FileCheck %s
; What std writes moves nothing, even if another crate reads from the kernel.

declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)

; CHECK: %state = alloca i64, align 8{{$}}
; CHECK: %record = alloca ptr, align 8{{$}}
; CHECK: %input = alloca i64, align 8, !stockade.class
define void @main() {
  %state = alloca i64
  %record = alloca ptr
  %input = alloca i64
  store ptr %state, ptr %record
  call i64 @write(i32 1, ptr %record, i64 8)
  call i64 @read(i32 0, ptr %input, i64 8) "stockade-caller"="app"
  ret void
}
