; RUN: %classify -stockade-option=trusted=dep %s | FileCheck %s
; Trust follows the crate that wrote each operation, within one function too.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)
declare ptr @stockade.untrusted.other(ptr)

; CHECK: %believed = call ptr @malloc(i64 8){{$}}
; CHECK: %doubted = call ptr @malloc(i64 8), !stockade.class
define void @main() {
  %believed = call ptr @malloc(i64 8)
  %doubted = call ptr @malloc(i64 8)
  %one = call ptr @stockade.untrusted.dep(ptr %believed)
  %two = call ptr @stockade.untrusted.other(ptr %doubted)
  store i8 1, ptr %one
  store i8 2, ptr %two
  ret void
}
