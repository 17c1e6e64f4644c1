; RUN: %classify %s | FileCheck %s
; A pointer that safe code loads through an untrusted one is suspect, not untrusted.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %inner = call ptr @malloc(i64 8), !stockade.class ![[HELD:[0-9]+]]
; CHECK: store i8 1, ptr %loaded, align 1, !stockade.suspect
; CHECK: ![[HELD]] = !{!"held"}
define void @main() {
  %outer = alloca ptr
  %inner = call ptr @malloc(i64 8)
  store ptr %inner, ptr %outer
  %marked = call ptr @stockade.untrusted.dep(ptr %outer)
  %loaded = load ptr, ptr %marked
  store i8 1, ptr %loaded
  ret void
}
