; RUN: %classify %s | FileCheck %s
; The vtable serves both callers, so the unsafe one compares its entry.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

@vtable = internal constant { i64, ptr } { i64 0, ptr @make }

define internal ptr @make(ptr %self) {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}

; CHECK: %secret = call ptr %method(
; CHECK: icmp eq ptr %method, @make
; CHECK: call ptr @[[CLONE:make\.[0-9]+]](
define void @main() {
  %entry = getelementptr inbounds i8, ptr @vtable, i64 8
  %method = load ptr, ptr %entry, !invariant.load !{}
  %secret = call ptr %method(ptr null)
  %buffer = call ptr %method(ptr null)
  %marked = call ptr @stockade.untrusted.dep(ptr %buffer)
  store i8 1, ptr %marked
  store i8 2, ptr %secret
  ret void
}

; CHECK: define internal ptr @[[CLONE]](
; CHECK-NEXT: call ptr @malloc(i64 8), !stockade.class
