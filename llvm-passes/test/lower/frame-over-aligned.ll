; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK: @__stockade_find_mirror(ptr %unsafe.place, i64 4096)
; CHECK: [[END:%.*]] = getelementptr i8, ptr %unsafe.frame, i64 4080
; CHECK: [[FRAME:%.*]] = call ptr @llvm.ptrmask.p0.i64(ptr [[END]], i64 -4096)
; CHECK: %page = getelementptr i8, ptr [[FRAME]], i64 0
define void @f() {
  %page = alloca i64, align 4096, !stockade.class !{!"unsafe"}
  call void @use(ptr %page)
  ret void
}

declare void @use(ptr)
