; A write is tested against its pointer only if its offset could cross the gap.
; RUN: %opt -stockade-option=slot-size=137438953472 -passes=stockade-confine,stockade-lower %s | FileCheck %s

; CHECK-LABEL: @wide_index(
; CHECK: icmp ule i64 {{.*}}, 536870912
; CHECK: [[AGAIN:%[0-9]+]] = getelementptr [2 x i32], ptr %p, i64 %i
; CHECK: xor i64
; CHECK: lshr i64 {{.*}}, 37
; CHECK: @__stockade_check_arena({{.*}} %p, {{.*}} [[AGAIN]],
; CHECK-NOT: check_arena
define void @wide_index(ptr %p, i64 %i) {
  %element = getelementptr inbounds [2 x i32], ptr %p, i64 %i
  store i32 0, ptr %element, !stockade.checked !{}
  %second = getelementptr inbounds i8, ptr %element, i64 4
  store i32 0, ptr %second, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @signed_index(
; CHECK: add i64 {{.*}}, 536870912
; CHECK: icmp ule i64 {{.*}}, 1073741824
define void @signed_index(ptr %p, i64 %i) {
  %back = ashr i64 %i, 1
  %element = getelementptr i8, ptr %p, i64 %back
  store i8 0, ptr %element, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @from_null(
; CHECK-NOT: check_arena
; CHECK: @__stockade_check_slow
define void @from_null(i64 %address) {
  %element = getelementptr i8, ptr null, i64 %address
  store i8 0, ptr %element, !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @narrow_index(
; CHECK-NOT: check_arena
; CHECK: ret void
define void @narrow_index(ptr %p, i32 %i) {
  %wide = sext i32 %i to i64
  %element = getelementptr inbounds i64, ptr %p, i64 %wide
  store i64 0, ptr %element, !stockade.checked !{}
  ret void
}

; A byte stays a byte on its way round a loop, but a counter may grow.
; CHECK-LABEL: @carried(
; CHECK-NOT: check_arena
; CHECK: %by_count =
; CHECK: check_arena({{.*}} %p,
define void @carried(ptr %p, ptr %input) {
entry:
  br label %loop
loop:
  %byte = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = phi i64 [ 0, %entry ], [ %more, %loop ]
  %by_byte = getelementptr i8, ptr %p, i64 %byte
  store i8 0, ptr %by_byte, !stockade.checked !{}
  %by_count = getelementptr i8, ptr %p, i64 %count
  store i8 0, ptr %by_count, !stockade.checked !{}
  %read = load i8, ptr %input
  %next = zext i8 %read to i64
  %more = add i64 %count, %next
  br label %loop
}

; An offset that was tested for a read is not tested again for the write.
; CHECK-LABEL: @read_and_written(
; CHECK: xor i64
; CHECK-NOT: xor i64
; CHECK: store i64
define void @read_and_written(ptr %p, i64 %i) {
  %element = getelementptr i64, ptr %p, i64 %i
  %stays = call i1 @stockade.stays_in_arena(ptr %p, ptr %element)
  br i1 %stays, label %use, label %judge
judge:
  call void @__stockade_check_arena(ptr %p, ptr %element, ptr null)
  br label %use
use:
  %old = load i64, ptr %element
  store i64 %old, ptr %element, !stockade.checked !{}
  ret void
}

declare i1 @stockade.stays_in_arena(ptr, ptr)
declare void @__stockade_check_arena(ptr, ptr, ptr)
