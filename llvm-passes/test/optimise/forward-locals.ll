; A loop need not load a safe local again after a write that has passed its check.
; RUN: %opt -stockade-option=aborts=true -passes=stockade-forward-locals %s | FileCheck %s --check-prefixes=CHECK,SPARED
;
; In audit mode the write goes ahead, and a library may be lent the stack.
; RUN: %opt -passes=stockade-forward-locals %s | FileCheck %s --check-prefixes=CHECK,KEPT
; RUN: %opt -stockade-option=aborts=true -stockade-option=library=true -passes=stockade-forward-locals %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,KEPT

; CHECK-LABEL: @safe_local(
; CHECK:      store i64 0, ptr %p
; SPARED-NOT: load
; KEPT:       load i64, ptr %local
; CHECK:      ret i64
define i64 @safe_local(i1 %again) {
  %local = alloca i64
  call void @use(ptr %local)
  %p = call ptr @find()
  br label %loop
loop:
  store i64 1, ptr %local
  call void @stockade.check(ptr %p, i64 8, ptr null)
  store i64 0, ptr %p
  %value = load i64, ptr %local
  br i1 %again, label %loop, label %done
done:
  ret i64 %value
}

; CHECK-LABEL: @unsafe_local(
; CHECK: load i64, ptr %local
define i64 @unsafe_local(i1 %again) {
  %local = alloca i64
  call void @stockade.unsafe_slot(ptr %local)
  call void @use(ptr %local)
  %p = call ptr @find()
  br label %loop
loop:
  store i64 1, ptr %local
  call void @stockade.check(ptr %p, i64 8, ptr null)
  store i64 0, ptr %p
  %value = load i64, ptr %local
  br i1 %again, label %loop, label %done
done:
  ret i64 %value
}

; CHECK-LABEL: @check_of_another_write(
; CHECK: load i64, ptr %local
define i64 @check_of_another_write(ptr %checked, i1 %again) {
  %local = alloca i64
  call void @use(ptr %local)
  %p = call ptr @find()
  br label %loop
loop:
  store i64 1, ptr %local
  call void @stockade.check(ptr %checked, i64 8, ptr null)
  store i64 0, ptr %p
  %value = load i64, ptr %local
  br i1 %again, label %loop, label %done
done:
  ret i64 %value
}

declare void @use(ptr)
declare ptr @find()
declare void @stockade.unsafe_slot(ptr)
declare void @stockade.check(ptr, i64, ptr) memory(inaccessiblemem: readwrite) nounwind
