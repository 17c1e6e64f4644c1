; The runtime checks what the arguments alone do not show.
; RUN: %opt -passes=stockade-confine %s | FileCheck %s --implicit-check-not=@stockade.check(

; CHECK-LABEL: @formats(
; CHECK: [[SITE:%.*]] = call {{.*}} @__stockade_libc_site)
; CHECK-NEXT: store ptr @stockade.site, ptr [[SITE]]
; CHECK-NEXT: call i32 @__stockade_checked_vsnprintf(ptr %out, i64 64, ptr %format, ptr %values){{$}}
; CHECK: call i32 (ptr, ptr, ...) @__stockade_checked___isoc99_sscanf(
; CHECK-NEXT: call i32 @vsnprintf(
define void @formats(ptr %out, ptr %format, ptr %values) {
  call i32 @vsnprintf(ptr %out, i64 64, ptr %format, ptr %values), !stockade.checked !{i32 4}
  call i32 (ptr, ptr, ...) @__isoc99_sscanf(ptr %out, ptr %format, ptr %values), !stockade.checked !{}
  call i32 @vsnprintf(ptr %out, i64 64, ptr %format, ptr %values)
  ret void
}

; CHECK-LABEL: @records(
; CHECK-NEXT: @__stockade_check_stream(ptr null,
; CHECK: [[OUT:%.*]] = load ptr, ptr @stdout
; CHECK-NEXT: @__stockade_check_stream(ptr [[OUT]],
; CHECK: @__stockade_check_directory(ptr %p,
define void @records(ptr %p) {
  call i32 @fflush(ptr null), !stockade.checked !{}
  call i32 @puts(ptr %p), !stockade.checked !{}
  call ptr @readdir(ptr %p), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @second_name(
; CHECK-NEXT: call i32 @munmap(
define void @second_name(ptr %p) {
  call i32 @__munmap(ptr %p, i64 4096), !stockade.checked !{}
  ret void
}

declare i32 @vsnprintf(ptr, i64, ptr, ptr)
declare i32 @__isoc99_sscanf(ptr, ptr, ...)
declare i32 @fflush(ptr)
declare i32 @puts(ptr)
declare ptr @readdir(ptr)
declare i32 @__munmap(ptr, i64)
