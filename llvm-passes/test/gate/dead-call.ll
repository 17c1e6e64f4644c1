; A call that the optimiser removes leaves no reference to its target behind.
; RUN: %opt -passes='stockade-gate,default<O2>' %s | FileCheck %s --implicit-check-not=undefined

; CHECK: define void @f(
define void @f() {
  br i1 false, label %never, label %done
never:
  call void @undefined(), !stockade.gated !{}
  br label %done
done:
  ret void
}

declare void @undefined()
