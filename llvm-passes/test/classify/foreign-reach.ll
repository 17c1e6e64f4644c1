; RUN: %classify %s | FileCheck %s
; Whatever foreign code can reach is unsafe, however many pointers away.

declare ptr @malloc(i64)
declare ptr @stockade.foreign.dep(ptr)
declare void @library(ptr)

; CHECK: @counter = internal global i32 0, !stockade.class
@counter = internal global i32 0

; CHECK: %record = alloca ptr, align 8, !stockade.class
; CHECK: %node = call ptr @malloc(i64 8), !stockade.class
; CHECK: call void @library(ptr %record){{.*}}, !stockade.gated
define void @main() {
  %record = alloca ptr
  %node = call ptr @malloc(i64 8)
  store ptr %node, ptr %record
  store ptr @counter, ptr %node
  %callee = call ptr @stockade.foreign.dep(ptr @library)
  call void %callee(ptr %record)
  ret void
}
