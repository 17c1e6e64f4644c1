; RUN: %opt -passes=stockade-lower-blocks %s | FileCheck %s

; A cursor that only ever moves from one local is tested against that local.
; CHECK-LABEL: @one_local(
; CHECK-NOT: block_table
; CHECK: icmp ugt i64 {{.*}}, 24
define i1 @one_local(i64 %step, i64 %length, i1 %more) {
entry:
  %buffer = alloca [24 x i8]
  br label %loop
loop:
  %at = phi ptr [ %buffer, %entry ], [ %kept, %loop ]
  %next = getelementptr i8, ptr %at, i64 %step
  %kept = call ptr @stockade.keep_in_arena(ptr %next)
  br i1 %more, label %loop, label %done
done:
  %fits = call i1 @stockade.fits_block(ptr %at, i64 %length)
  ret i1 %fits
}

; CHECK-LABEL: @local_or_block(
; CHECK: @__stockade_block_table
define i1 @local_or_block(ptr %block, i64 %length, i1 %is_inline) {
  %buffer = alloca [24 x i8]
  %at = select i1 %is_inline, ptr %buffer, ptr %block
  %fits = call i1 @stockade.fits_block(ptr %at, i64 %length)
  ret i1 %fits
}

declare i1 @stockade.fits_block(ptr, i64)
declare ptr @stockade.keep_in_arena(ptr)
