; RUN: %opt -passes='stockade-expand-marks,default<O3>' %s | FileCheck %s
; A loop of stores may become a memset, but only one through the marked pointer.

declare void @stockade.mark.untrusted.dep(ptr, ...)

; CHECK: [[MARKED:%.*]] = {{.*}}call ptr @stockade.untrusted.dep(ptr %pointer)
; CHECK: @llvm.memset{{.*}}(ptr {{.*}}[[MARKED]], i8 0
define void @fill(ptr %pointer, i64 %count) {
entry:
  %value = alloca ptr
  store ptr %pointer, ptr %value
  call void (ptr, ...) @stockade.mark.untrusted.dep(ptr %value, i64 0, i64 0)
  %start = load ptr, ptr %value
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %start, i64 %index
  store i8 0, ptr %at
  %next = add nuw i64 %index, 1
  %done = icmp eq i64 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
