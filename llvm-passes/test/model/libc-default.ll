; RUN: %classify -stockade-option=trusted=dep %s | FileCheck %s
; A function with no entry gets the most cautious one, even from a trusted crate.

declare i32 @hsearch_r(ptr, ptr)
declare i32 @printf(ptr, ...)
declare i64 @__stockade_raw_syscall(i64, ...)

@plain = constant [12 x i8] c"%s in %d%%n\00"
@counting = constant [9 x i8] c"%s%1$hhn\00"

; CHECK: %given = alloca i64, align 8, !stockade.class
; CHECK: %printed = alloca i64, align 8{{$}}
; CHECK: %counted = alloca i64, align 8, !stockade.class
; CHECK: %only_read = alloca ptr, align 8{{$}}
; CHECK: %sent = alloca i64, align 8, !stockade.class
; CHECK: %maybe_written = alloca i64, align 8, !stockade.class
; CHECK: call i32 @hsearch_r(ptr %given, ptr null) #{{[0-9]+$}}
; CHECK: @__stockade_raw_syscall(i64 %number, ptr %only_read) #{{[0-9]+}}, !stockade.checked !{{[0-9]+$}}
; CHECK: @__stockade_raw_syscall(i64 %number, ptr %maybe_written) {{.*}} !stockade.gated
define void @main(i64 %number) {
  %given = alloca i64
  %printed = alloca i64
  %counted = alloca i64
  %only_read = alloca ptr
  %sent = alloca i64
  %maybe_written = alloca i64
  call i32 @hsearch_r(ptr %given, ptr null) "stockade-caller"="dep"
  call i32 (ptr, ...) @printf(ptr @plain, ptr %printed, i32 0) "stockade-caller"="app"
  call i32 (ptr, ...) @printf(ptr @counting, ptr %counted) "stockade-caller"="app"
  store ptr %sent, ptr %only_read
  call i64 (i64, ...) @__stockade_raw_syscall(i64 %number, ptr %only_read) "stockade-caller"="app" "stockade-read-only"
  call i64 (i64, ...) @__stockade_raw_syscall(i64 %number, ptr %maybe_written) "stockade-caller"="app"
  ret void
}
