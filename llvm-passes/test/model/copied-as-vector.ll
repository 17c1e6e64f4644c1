; RUN: %classify %s | FileCheck %s
; Two adjacent pointers are copied as one vector.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %from = alloca [2 x ptr]
  %to = alloca [2 x ptr]
  store ptr %reached, ptr %from
  %both = load <2 x ptr>, ptr %from
  store <2 x ptr> %both, ptr %to
  %back = load ptr, ptr %to
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
