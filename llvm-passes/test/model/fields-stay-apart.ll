; RUN: %classify %s | FileCheck %s
; A block copy keeps each field at its offset.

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
  %second = getelementptr inbounds i8, ptr %from, i64 8
  store ptr %apart, ptr %from
  store ptr %reached, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 16, i1 false)
  %copied = getelementptr inbounds i8, ptr %to, i64 8
  %back = load ptr, ptr %copied
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
