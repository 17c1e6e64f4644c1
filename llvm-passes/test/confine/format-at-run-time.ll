; Only a format with `%n` needs the gate. Any other gets a range check.
; RUN: %opt -passes=stockade-confine %s | FileCheck %s

; CHECK: [[WRITES:%.*]] = call i1 @stockade.format_writes(ptr %format)
; CHECK: br i1 [[WRITES]]
; CHECK: call i32 @vsnprintf({{.*}}), !stockade.gated
; CHECK: @stockade.check(ptr %out, i64 64,
; CHECK: call i32 @vsnprintf({{.*}}){{$}}
define i32 @log(ptr %out, ptr %format, ptr %values) {
  %length = call i32 @vsnprintf(ptr %out, i64 64, ptr %format, ptr %values), !stockade.gated !{}
  ret i32 %length
}

declare i32 @vsnprintf(ptr, i64, ptr, ptr)
