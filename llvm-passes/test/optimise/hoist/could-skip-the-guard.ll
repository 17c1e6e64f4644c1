; A loop that could step over the guard pages keeps its checks.
; RUN: %opt -passes='stockade-confine,function(stockade-hoist-checks)' %s | FileCheck %s --implicit-check-not=region_base

; CHECK-LABEL: @long_stride(
; CHECK: @stockade.check(
define void @long_stride(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i8 0, ptr %p, !stockade.checked !{}
  %next = getelementptr i8, ptr %p, i64 2097152
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @writes_sometimes(
; CHECK: @stockade.check(
define void @writes_sometimes(ptr %start, ptr %end, ptr %wanted) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %latch ]
  %found = icmp eq ptr %p, %wanted
  br i1 %found, label %write, label %latch
write:
  store i8 0, ptr %p, !stockade.checked !{}
  br label %latch
latch:
  %next = getelementptr i8, ptr %p, i64 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The index jumps by 4 GiB when it wraps, whatever `nsw` says.
; CHECK-LABEL: @narrow_index(
; CHECK: @stockade.check(
define void @narrow_index(ptr %start, i32 %from, i32 %to) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %p = getelementptr inbounds i8, ptr %start, i64 %wide
  store i8 0, ptr %p, !stockade.checked !{}
  %next = add nsw i32 %i, 1
  %done = icmp eq i32 %next, %to
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
