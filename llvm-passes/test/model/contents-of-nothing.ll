; RUN: %classify %s | FileCheck %s
; No correct run has an object for this pointer, but a bug may get here.

declare void @free(ptr)
declare ptr @stockade.untrusted.dep(ptr)
declare void @stockade.contents.dep(ptr, ...)

; CHECK: call void @free(ptr %loaded), !stockade.checked
define void @main(ptr %nothing) {
  %marked = call ptr @stockade.untrusted.dep(ptr %nothing)
  call void (ptr, ...) @stockade.contents.dep(ptr %marked, i64 0, i64 0)
  %loaded = load ptr, ptr %marked
  call void @free(ptr %loaded)
  ret void
}
