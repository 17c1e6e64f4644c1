; What is left of a tested range needs only a comparison of the two lengths.
; RUN: %opt -passes=stockade-lower-blocks %s | FileCheck %s

; CHECK-LABEL: {{^}}tail:
; CHECK: [[REST:%.*]] = freeze i64 %rest
; CHECK: icmp ule i64 [[REST]],
; CHECK-NEXT: br i1
; CHECK-LABEL: {{^}}shifted:
; CHECK-NOT: icmp ule
; CHECK: ret void
define void @parse(ptr %p, i64 %length) {
  %whole = call i1 @stockade.fits_block(ptr %p, i64 %length)
  br i1 %whole, label %tail, label %refuse
refuse:
  call void @__stockade_refuse_range(ptr %p, i64 %length, ptr null)
  br label %tail
tail:
  %next = getelementptr i8, ptr %p, i64 4
  %rest = add i64 %length, -4
  %fits = call i1 @stockade.fits_block(ptr %next, i64 %rest)
  br i1 %fits, label %shifted, label %done
shifted:
  %too_long = call i1 @stockade.fits_block(ptr %next, i64 %length)
  br i1 %too_long, label %done, label %tail
done:
  ret void
}

declare i1 @stockade.fits_block(ptr, i64)
declare void @__stockade_refuse_range(ptr, i64, ptr)
