; RUN: %classify %s | FileCheck %s
; LLVM turns a copy of eight bytes into a load and a store of i64.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %from = alloca ptr
  %to = alloca ptr
  store ptr %reached, ptr %from
  %bits = load i64, ptr %from
  store i64 %bits, ptr %to
  %back = load ptr, ptr %to
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
