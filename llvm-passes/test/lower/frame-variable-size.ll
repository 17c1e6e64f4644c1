; A size that would wrap the stack pointer around is cut to one that meets the
; stack's guard, and the room is probed on the way there.
; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK: define void @f(i64 %count) [[PROBED:#[0-9]+]]
; CHECK: [[BOUNDED:%.*]] = call i64 @llvm.umin.i64(i64 %count, i64 549755813888)
; CHECK: [[BYTES:%.*]] = add i64 [[BOUNDED]], 1
; CHECK: %unsafe.place = alloca i8, i64 [[BYTES]], align 16
; CHECK: @__stockade_find_mirror(ptr %unsafe.place, i64 [[BYTES]])
; CHECK: attributes [[PROBED]] = { "probe-stack"="inline-asm" }
define void @f(i64 %count) {
  %array = alloca i8, i64 %count, !stockade.class !{!"unsafe"}
  call void @use(ptr %array)
  ret void
}

declare void @use(ptr)
