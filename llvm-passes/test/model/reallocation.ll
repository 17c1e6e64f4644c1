; RUN: %classify %s | FileCheck %s
; A block is still the same object after it has grown.

declare ptr @malloc(i64)
declare ptr @realloc(ptr, i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %back = call ptr @realloc(ptr %reached, i64 64)
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
