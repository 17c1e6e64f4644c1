; A value that is only formatted stays out of the shared code, also where an
; unrolled loop fills one array of arguments twice.
; RUN: %classify %s | FileCheck %s
;
; Without its method beside it, the second value takes the ordinary way.
; RUN: sed '/; second$/d' %s | %classify | FileCheck %s --check-prefix=LONE

; CHECK: %first = alloca i64, align 8{{$}}
; CHECK: %second = alloca i64, align 8{{$}}
; LONE: %second = alloca i64, {{.*}}!stockade.class
define void @main() {
  %first = alloca i64
  %second = alloca i64
  %array = alloca [2 x ptr]
  %method = getelementptr i8, ptr %array, i64 8
  store ptr %first, ptr %array
  store ptr @show, ptr %method
  call void @print(ptr %array)
  store ptr %second, ptr %array
  store ptr @show, ptr %method ; second
  call void @print(ptr %array)
  ret void
}

define internal i1 @show(ptr %value, ptr %formatter) "stockade-formatter" {
  ret i1 false
}

define internal void @print(ptr %array) {
  %value = load ptr, ptr %array
  %marked = call ptr @stockade.untrusted.dep(ptr %value)
  store i8 0, ptr %marked
  ret void
}

declare ptr @stockade.untrusted.dep(ptr)
