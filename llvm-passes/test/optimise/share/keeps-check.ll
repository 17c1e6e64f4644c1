; A test serves no write that could be beyond the guard of its object.
; RUN: %opt -passes='stockade-confine,function(stockade-share-tests)' %s | FileCheck %s --implicit-check-not=region_base

; CHECK-LABEL: @far_or_long(
; CHECK-COUNT-4: @stockade.check(
define void @far_or_long(ptr %p, i64 %i) {
entry:
  store i64 0, ptr %p, !stockade.checked !{}
  br label %later
later:
  %far = getelementptr inbounds i8, ptr %p, i64 1048576
  store i64 0, ptr %far, !stockade.checked !{}
  %any = getelementptr inbounds i8, ptr %p, i64 %i
  store i64 0, ptr %any, !stockade.checked !{}
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 2097152, i1 false), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @advances(
; CHECK-COUNT-2: @stockade.check(
define void @advances(ptr %p, ptr %end) {
entry:
  store i64 0, ptr %p, !stockade.checked !{}
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  store i8 0, ptr %at, !stockade.checked !{}
  %next = getelementptr i8, ptr %at, i64 8
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @either_object(
; CHECK-COUNT-2: @stockade.check(
define void @either_object(ptr %p, ptr %q, i1 %which) {
entry:
  store i64 0, ptr %p, !stockade.checked !{}
  br i1 %which, label %other, label %join
other:
  br label %join
join:
  %either = phi ptr [ %p, %entry ], [ %q, %other ]
  store i64 1, ptr %either, !stockade.checked !{}
  ret void
}
