; A threshold that is misspelt ends the build, so that no test passes without it.
; RUN: not %classify -stockade-option=thresholds=all=0,unheard-of=0 %s 2>&1 | FileCheck %s
; RUN: not %classify -stockade-option=thresholds=most-copied=few %s 2>&1 | FileCheck %s
; RUN: not %classify -stockade-option=thresholds=solver.unheard-of=0 %s 2>&1 \
; RUN:   | FileCheck %s --check-prefix=SOLVER

; CHECK: stockade: bad option thresholds=
; SOLVER: the solver cannot set `unheard-of=0`
define void @main() {
  ret void
}
