; One copy of the code serves every heap, and each has its own variables and
; bounds. A pointer to a function that a bug has changed is not followed.
; RUN: %opt -passes=stockade-share-heap %s -o %t.ll
; RUN: clang -w %t.ll %S/Inputs/runtime.c -o %t && %t | FileCheck %s
; RUN: clang -w -DCONTROL %s %S/Inputs/runtime.c -o %t && %t | FileCheck %s --check-prefix=CONTROL

; CHECK: counts 111 122 111
; CHECK-NEXT: heap 3 maps
; CHECK-NEXT: heap 4 asks about 100
; CHECK-NEXT: own callback 133
; CHECK-NEXT: refused
; CONTROL: counts 111 122 133
; CONTROL: hijacked

@zeroed = internal global [2 x i64] zeroinitializer
@initialised = internal global i32 100
@per_thread = internal thread_local global i64 0
@__stockade_region_base = external global i64
@__stockade_region_size = external global i64

define i64 @count() {
  %first = atomicrmw add ptr getelementptr (i8, ptr @zeroed, i64 8), i64 5 monotonic
  %second = atomicrmw add ptr @initialised, i32 5 monotonic
  %own = call ptr @llvm.threadlocal.address(ptr @per_thread)
  %third = atomicrmw add ptr %own, i64 1 monotonic
  %wide = zext i32 %second to i64
  %two = add i64 %first, %wide
  %three = add i64 %two, %third
  %after = add i64 %three, 11
  ret i64 %after
}

define void @grow() {
  call i32 (i32, ...) @prctl(i32 0)
  ret void
}

define void @check(i64 %address) {
  %base = load i64, ptr @__stockade_region_base
  %size = load i64, ptr @__stockade_region_size
  %offset = sub i64 %address, %base
  %inside = icmp ult i64 %offset, %size
  br i1 %inside, label %done, label %ask
ask:
  call void @__stockade_check_slow(i64 %address, i64 1, ptr null)
  br label %done
done:
  ret void
}

define ptr @callback() {
  ret ptr @count
}

define i64 @call_back(ptr %target) {
  %result = call i64 %target()
  ret i64 %result
}

declare i32 @prctl(i32, ...)
declare void @__stockade_check_slow(i64, i64, ptr)
