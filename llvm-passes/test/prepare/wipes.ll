; A fill of a whole borrowed slice loses its mark, and any other keeps it.
; RUN: %opt -passes=stockade-bound-wipes %s | FileCheck %s

; CHECK: memset{{.*}}(ptr %slice, i8 0, i64 %same,
; CHECK: memset{{.*}}(ptr %raw, i8 0, i64 %longer,
; CHECK: @stockade.requires.wiper(
; CHECK: store volatile i8 0, ptr %{{[0-9]+}}
; CHECK: store i8 0, ptr %element
define void @f(ptr %slice, i64 %count, i64 %index) {
  %length = mul i64 %count, 4
  %start = call ptr @stockade.borrowed.wiper(ptr %slice, i64 %length)
  %raw = call ptr @stockade.untrusted.wiper(ptr %start)
  %same = shl i64 %count, 2
  call void @llvm.memset.p0.i64(ptr %raw, i8 0, i64 %same, i1 false)
  %longer = shl i64 %count, 3
  call void @llvm.memset.p0.i64(ptr %raw, i8 0, i64 %longer, i1 false)
  %element = getelementptr i8, ptr %raw, i64 %index
  store volatile i8 0, ptr %element
  store i8 0, ptr %element
  ret void
}

declare ptr @stockade.borrowed.wiper(ptr, i64)
declare ptr @stockade.untrusted.wiper(ptr)
