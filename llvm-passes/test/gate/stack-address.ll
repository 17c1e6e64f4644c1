; A gated function that returns its stack pointer must seem to return its caller's.
; RUN: %opt -passes=stockade-gate %s | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: define ptr @calls(
define ptr @calls() {
; CHECK: [[OWN:%.+]] = call ptr @__stockade_caller_stack_address(ptr %found)
; CHECK-NEXT: ret ptr [[OWN]]
  %found = call ptr @where(), !stockade.gated !{}
  ret ptr %found
}

; CHECK-LABEL: define ptr @invokes(
define ptr @invokes(i1 %asks) personality ptr @personality {
start:
  br i1 %asks, label %ask, label %done
ask:
  %found = invoke ptr @where() to label %done unwind label %failed, !stockade.gated !{}
; CHECK: [[OWN:%.+]] = call ptr @__stockade_caller_stack_address(ptr %found)
; CHECK: phi ptr {{.*}}[ [[OWN]],
done:
  %either = phi ptr [ %found, %ask ], [ null, %start ]
  ret ptr %either
failed:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret ptr null
}

; CHECK-LABEL: define ptr @passes_an_argument(
define ptr @passes_an_argument() {
; CHECK-NOT: caller_stack_address
; CHECK: ret ptr %made
  %made = call ptr @make(i64 1), !stockade.gated !{}
  ret ptr %made
}

declare ptr @where()
declare ptr @make(i64)
declare i32 @personality(...)
