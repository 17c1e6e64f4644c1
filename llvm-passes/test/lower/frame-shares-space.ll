; Slots share space only if they are never live together.
; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK: @__stockade_find_mirror(ptr %unsafe.place, i64 96)
; CHECK-DAG: %first = getelementptr i8, ptr %unsafe.frame, i64 0
; CHECK-DAG: %second = getelementptr i8, ptr %unsafe.frame, i64 0
; CHECK-DAG: %always = getelementptr i8, ptr %unsafe.frame, i64 64
define void @f() {
  %first = alloca [64 x i8], !stockade.class !{!"unsafe"}
  %second = alloca [48 x i8], !stockade.class !{!"unsafe"}
  %always = alloca [32 x i8], !stockade.class !{!"unsafe"}
  call void @llvm.lifetime.start(ptr %first)
  call void @use(ptr %first, ptr %always)
  call void @llvm.lifetime.end(ptr %first)
  call void @llvm.lifetime.start(ptr %second)
  call void @use(ptr %second, ptr %always)
  call void @llvm.lifetime.end(ptr %second)
  ret void
}

declare void @use(ptr, ptr)
