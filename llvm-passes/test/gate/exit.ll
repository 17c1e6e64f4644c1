; Exit handlers are foreign code even if std calls `exit`, but that call does not
; put libc on the list of libraries that need confining.
; RUN: %opt -passes=stockade-gate %s | FileCheck %s --implicit-check-not=stockade_gated

define void @f() {
; CHECK: call preserve_nonecc void @stockade.gate.exit({{.*}}, i32 0)
  call void @exit(i32 0)
  unreachable
}

declare void @exit(i32)
