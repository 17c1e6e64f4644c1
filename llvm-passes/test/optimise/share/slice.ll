; An index that was compared with a length needs one test of the whole slice. Outside the region,
; the runtime is asked.
; RUN: %opt -passes='stockade-confine,function(stockade-share-tests),verify' %s | FileCheck %s

; CHECK-LABEL: @slice(
; CHECK: freeze i64 %length
; CHECK-NOT: @stockade.check
; CHECK: store i32 0, ptr %slot
; CHECK: @stockade.check(
define void @slice(ptr %p, i64 %length) {
entry:
  br label %loop
loop:
  %index = call i64 @next()
  %fits = icmp ult i64 %index, %length
  br i1 %fits, label %write, label %done
write:
  %slot = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %slot, !stockade.checked !{}
  br label %loop
done:
  ret void
}

; CHECK-LABEL: @wrong_side(
; CHECK-NOT: freeze
; CHECK: @stockade.check(
define void @wrong_side(ptr %p, i64 %length) {
entry:
  br label %loop
loop:
  %index = call i64 @next()
  %fits = icmp ult i64 %index, %length
  br i1 %fits, label %done, label %write
write:
  %slot = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %slot, !stockade.checked !{}
  br label %loop
done:
  ret void
}

; A negative index would pass.
; CHECK-LABEL: @signed(
; CHECK-NOT: freeze
; CHECK: @stockade.check(
define void @signed(ptr %p, i64 %length) {
entry:
  br label %loop
loop:
  %index = call i64 @next()
  %fits = icmp slt i64 %index, %length
  br i1 %fits, label %write, label %done
write:
  %slot = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %slot, !stockade.checked !{}
  br label %loop
done:
  ret void
}

@table = internal global [8 x i32] zeroinitializer

; CHECK-LABEL: @array(
; CHECK-NOT: @stockade.check
; CHECK: store i32 1,
; CHECK: @stockade.check(
; CHECK-NEXT: store i32 2,
define void @array(i16 %key) {
entry:
  %index = zext i16 %key to i64
  %beyond = icmp ugt i16 %key, 7
  br i1 %beyond, label %done, label %write
write:
  %slot = getelementptr i32, ptr @table, i64 %index
  store i32 1, ptr %slot, !stockade.checked !{}
  %after = getelementptr i8, ptr %slot, i64 1
  store i32 2, ptr %after, !stockade.checked !{}
  br label %done
done:
  ret void
}

declare i64 @next()
