; RUN: not %opt -passes=stockade-classify -stockade-option=solver=/bin/false %s 2>&1 | FileCheck %s
; A solver that fails ends the build.

; CHECK: error: stockade: the solver failed
; CHECK-NOT: define
define void @main() {
  ret void
}
