; A masked index needs one test of the table and of the mask, which must be small.
; RUN: %opt -passes='stockade-confine,function(stockade-share-tests),verify' %s | FileCheck %s

; CHECK-LABEL: @table(
; CHECK: freeze ptr %p
; CHECK: [[MASK:%.*]] = freeze i64 %mask
; CHECK: icmp ule i64 [[MASK]], 131072
; CHECK-NOT: @stockade.check
; CHECK: ret void
; CHECK: @stockade.check(
define void @table(ptr %p, i64 %mask) {
entry:
  br label %loop
loop:
  %hash = call i64 asm sideeffect "rdrand ${0:q}", "=r"()
  %index = and i64 %hash, %mask
  %slot = getelementptr i16, ptr %p, i64 %index
  store i16 0, ptr %slot, !stockade.checked !{}
  %last = icmp eq i64 %hash, 0
  br i1 %last, label %done, label %loop
done:
  ret void
}

; The index is sign-extended, so a small mask does not bound it.
; CHECK-LABEL: @signed(
; CHECK-NOT: freeze
; CHECK: @stockade.check(
define void @signed(ptr %p, i8 %mask) {
entry:
  br label %loop
loop:
  %hash = call i64 @next()
  %short = trunc i64 %hash to i8
  %index = and i8 %short, %mask
  %slot = getelementptr i16, ptr %p, i8 %index
  store i16 0, ptr %slot, !stockade.checked !{}
  %last = icmp eq i64 %hash, 0
  br i1 %last, label %done, label %loop
done:
  ret void
}

declare i64 @next()
