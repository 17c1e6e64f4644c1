; RUN: %classify %s | FileCheck %s
; RUN: %classify -stockade-option=budget=0 %s | FileCheck %s --check-prefix=NO-BUDGET
; One constructor serves a safe and an unsafe caller. With no budget for that,
; both objects are unsafe: the analysis never guesses that one is safe.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: define internal ptr @make(
; CHECK-NEXT: call ptr @malloc(i64 8){{$}}
; NO-BUDGET: define internal ptr @make(
; NO-BUDGET-NEXT: call ptr @malloc(i64 8), !stockade.class
define internal ptr @make(ptr %self) {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}

; CHECK: %secret = call ptr @make(
; CHECK: %buffer = call ptr @[[CLONE:make\.[0-9]+]](
define void @main() {
  %secret = call ptr @make(ptr null)
  %buffer = call ptr @make(ptr null)
  %marked = call ptr @stockade.untrusted.dep(ptr %buffer)
  store i8 1, ptr %marked
  store i8 2, ptr %secret
  ret void
}

; CHECK: define internal ptr @[[CLONE]](
; CHECK-NEXT: call ptr @malloc(i64 8), !stockade.class
