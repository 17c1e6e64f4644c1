; A range needs the table only once it has left its container.
; DEFINE: %{waive} = stockade-test-bounds,stockade-use-containers,stockade-remove-marks
; RUN: %opt -stockade-option=aborts=true -passes='%{waive},function(instcombine<no-verify-fixpoint>,stockade-prune-checks)' %s | FileCheck %s
; RUN: %opt -stockade-option=aborts=true -passes='%{waive},stockade-lower' %s | FileCheck %s --check-prefix=LOWERED

; CHECK-LABEL: @ends_with_container(
; CHECK-NOT: @stockade.fits_block
define void @ends_with_container(ptr %container) {
  %hundred = add i64 0, 100
  %start = getelementptr i32, ptr %container, i64 10
  call i64 @stockade.spans.buggy(i64 90, ptr %start, i64 4, i64 2, ptr %container, i64 %hundred), !stockade.vouched !{}
  ret void
}

; CHECK-LABEL: @ends_one_byte_later(
; CHECK: @stockade.fits_block(ptr {{.*}}%start, i64 360)
define void @ends_one_byte_later(ptr %container) {
  %hundred = add i64 0, 100
  %start = getelementptr i8, ptr %container, i64 41
  call i64 @stockade.spans.buggy(i64 90, ptr %start, i64 4, i64 2, ptr %container, i64 %hundred), !stockade.vouched !{}
  ret void
}

; CHECK-LABEL: @starts_before(
; CHECK: @stockade.fits_block(ptr {{.*}}%start, i64 360)
define void @starts_before(ptr %container) {
  %hundred = add i64 0, 100
  %start = getelementptr i32, ptr %container, i64 -1
  call i64 @stockade.spans.buggy(i64 90, ptr %start, i64 4, i64 2, ptr %container, i64 %hundred), !stockade.vouched !{}
  ret void
}

; The false promise would make the count no more than the capacity.
; CHECK-LABEL: @count_wraps(
; CHECK: @stockade.fits_block(
; LOWERED-LABEL: @count_wraps(
; LOWERED:      [[WITHIN:%[0-9]+]] = and i1
; LOWERED:      br i1 [[WITHIN]], label %{{.*}}, label %rare
; LOWERED:      rare:
; LOWERED:      @__stockade_block_table
define void @count_wraps(ptr %container, i64 %capacity, i64 %used) {
  %count = sub nuw i64 %capacity, %used
  call i64 @stockade.spans.buggy(i64 %count, ptr %container, i64 1, i64 2, ptr %container, i64 %capacity), !stockade.vouched !{}
  ret void
}

; Its capacity may come from memory that a bug has changed.
; CHECK-LABEL: @not_vouched_for(
; CHECK: @stockade.fits_block(ptr %container, i64 %capacity)
define void @not_vouched_for(ptr %container, i64 %capacity) {
  call i64 @stockade.spans.buggy(i64 %capacity, ptr %container, i64 1, i64 2, ptr %container, i64 %capacity)
  ret void
}

; CHECK-LABEL: @tested_itself(
; CHECK:     @stockade.fits_block(ptr %start,
; CHECK-NOT: @stockade.fits_block
define void @tested_itself(ptr %start, i64 %count) {
  call i64 @stockade.spans.buggy(i64 %count, ptr %start, i64 1, i64 7, ptr null, i64 0)
  %slice = call ptr @stockade.untrusted.buggy(ptr %start)
  call i64 @stockade.spans.buggy(i64 %count, ptr %slice, i64 1, i64 2, ptr %slice, i64 %count)
  ret void
}

; CHECK-LABEL: @arrays(
; CHECK:     select
; CHECK:     @stockade.fits_block(ptr %short,
; CHECK-NOT: select
; CHECK:     @stockade.fits_block(ptr %long,
define void @arrays(ptr %short, ptr %long, i64 %count) {
  call i64 @stockade.spans.buggy(i64 %count, ptr %short, i64 1, i64 2, ptr %short, i64 64)
  call i64 @stockade.spans.buggy(i64 %count, ptr %long, i64 1, i64 2, ptr %long, i64 65), !stockade.vouched !{}
  ret void
}

declare ptr @stockade.untrusted.buggy(ptr)
declare i64 @stockade.spans.buggy(i64, ptr, i64, i64, ptr, i64)
