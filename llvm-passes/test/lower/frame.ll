; A frame is found from the stack pointer, and leaves nothing to undo.
; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @f(
; CHECK-NEXT: %unsafe.place = alloca [32 x i8], align 16
; CHECK-NEXT: %safe = alloca i64
; CHECK-NOT: alloca
; CHECK: [[USUAL:%.*]] = getelementptr i8, ptr %stack_mirror, i64 [[OFFSET:%.*]]
; CHECK: icmp ult i64 [[OFFSET]], %stack_size
; CHECK: [[FOUND:%.*]] = call preserve_allcc ptr @__stockade_find_mirror(ptr %unsafe.place, i64 32)
; CHECK: %unsafe.frame = phi ptr [ [[USUAL]], {{.*}} [ [[FOUND]],
; CHECK: %exposed = getelementptr i8, ptr %unsafe.frame, i64 0
; CHECK-NEXT: call void @use(ptr %exposed, ptr %safe)
; CHECK-NEXT: ret void
define void @f() {
  %exposed = alloca [20 x i8], !stockade.class !{!"unsafe"}
  %safe = alloca i64
  call void @use(ptr %exposed, ptr %safe)
  ret void
}

declare void @use(ptr, ptr)
