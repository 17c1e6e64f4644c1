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

; A length that cannot have wrapped needs no comparison either.
; CHECK-LABEL: {{^}}four_more:
; CHECK: br i1 true
; CHECK-LABEL: {{^}}five_more:
; CHECK: icmp ule i64
define void @guarded(ptr %p, i64 %length) {
  %whole = call i1 @stockade.fits_block(ptr %p, i64 %length)
  br i1 %whole, label %ask, label %refuse
refuse:
  call void @__stockade_refuse_range(ptr %p, i64 %length, ptr null)
  unreachable
ask:
  %is_short = icmp ult i64 %length, 4
  br i1 %is_short, label %done, label %four_more
four_more:
  %next = getelementptr i8, ptr %p, i64 4
  %rest = add i64 %length, -4
  %fits = call i1 @stockade.fits_block(ptr %next, i64 %rest)
  br i1 %fits, label %five_more, label %done
five_more:
  %later = getelementptr i8, ptr %p, i64 5
  %less = add i64 %length, -5
  %still = call i1 @stockade.fits_block(ptr %later, i64 %less)
  br i1 %still, label %done, label %ask
done:
  ret void
}

; A length that may have been 0 says nothing of the rest of the other length.
; CHECK-LABEL: {{^}}after_choice:
; CHECK-NOT: icmp ule
; CHECK: ret void
define void @perhaps_empty(ptr %p, i64 %length, i1 %is_empty) {
  %chosen = select i1 %is_empty, i64 0, i64 %length
  %whole = call i1 @stockade.fits_block(ptr %p, i64 %chosen)
  br i1 %whole, label %after_choice, label %refuse
refuse:
  call void @__stockade_refuse_range(ptr %p, i64 %chosen, ptr null)
  unreachable
after_choice:
  %next = getelementptr i8, ptr %p, i64 4
  %rest = add i64 %length, -4
  %fits = call i1 @stockade.fits_block(ptr %next, i64 %rest)
  br i1 %fits, label %done, label %refuse
done:
  ret void
}

declare i1 @stockade.fits_block(ptr, i64)
declare void @__stockade_refuse_range(ptr, i64, ptr)
