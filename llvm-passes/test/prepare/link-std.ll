; Only what the program uses is linked, and std finds the program's allocator.
; RUN: split-file %s %t
; RUN: llvm-as %t/std.ll -o %t/std.bc
; RUN: %opt -stockade-option=std=%t/std.bc -passes=stockade-link-std %t/program.ll \
; RUN:   | FileCheck %s --implicit-check-not=unused

; CHECK-DAG: define internal void @allocate()
; CHECK-DAG: define void @main()
; CHECK-DAG: define void @rust_eh_personality()
; CHECK-DAG: define internal void @print()
; CHECK-DAG: call void @allocate()

;--- program.ll
declare void @print()

define internal void @allocate() {
  ret void
}

define void @main() {
  call void @print()
  ret void
}

;--- std.ll
declare void @allocate()

define void @print() {
  call void @allocate()
  ret void
}

define void @unused() {
  ret void
}

define void @rust_eh_personality() {
  ret void
}
