; The test of an index also serves for the step that led to the write.
; RUN: %opt -stockade-option=slot-size=137438953472 -passes=stockade-lower %s | FileCheck %s

; Each value of the base gets its limit, and the loop rarely makes the call.
; CHECK-LABEL: @appends(
; CHECK:      freeze ptr %first
; CHECK:      [[FIRST:%limit[0-9]*]] = select
; CHECK:      [[EARLIER:%[a-z0-9]+]] = phi i64 [ [[FIRST]], %entry ], [ [[LIMIT:%[a-z0-9]+]], %write ]
; CHECK-NEXT: %earlier = phi
; CHECK:      br i1 %full, label %grow, label %append, !prof
; CHECK:      freeze ptr %grown
; CHECK:      [[GROWN:%limit[0-9]*]] = select
; CHECK:      [[LIMIT]] = phi i64 [ [[EARLIER]], %loop ], [ [[GROWN]], %grow ]
; CHECK-NEXT: %base = phi
; CHECK:      icmp ult i64 %index, [[LIMIT]]
; CHECK:      call preserve_allcc void @__stockade_check_arena({{.*}} %base, {{.*}}@step)
; CHECK:      br i1 true, label %write
define void @appends(ptr %vector, ptr %first, i64 %index, i1 %full) {
entry:
  br label %loop
loop:
  %earlier = phi ptr [ %first, %entry ], [ %base, %write ]
  br i1 %full, label %grow, label %append
grow:
  call void @use(ptr %vector)
  %grown = load ptr, ptr %vector
  br label %append
append:
  %base = phi ptr [ %earlier, %loop ], [ %grown, %grow ]
  %element = getelementptr i8, ptr %base, i64 %index
  %stays = call i1 @stockade.stays_in_arena(ptr %base, ptr %element)
  br i1 %stays, label %write, label %judge
judge:
  call preserve_allcc void @__stockade_check_arena(ptr %base, ptr %element, ptr @step)
  br label %write
write:
  call void @stockade.check(ptr %element, i64 1, ptr null)
  store i8 0, ptr %element
  br label %loop
}

; The pointer is passed on first, so its own test stays where it is.
; CHECK-LABEL: @passes_on(
; CHECK-NOT: br i1 true, label %write
; CHECK: call void @use(
define void @passes_on(ptr %base, i64 %index) {
  br label %loop
loop:
  %element = getelementptr i8, ptr %base, i64 %index
  %stays = call i1 @stockade.stays_in_arena(ptr %base, ptr %element)
  br i1 %stays, label %write, label %judge
judge:
  call preserve_allcc void @__stockade_check_arena(ptr %base, ptr %element, ptr @step)
  br label %write
write:
  call void @use(ptr %element)
  call void @stockade.check(ptr %element, i64 1, ptr null)
  store i8 0, ptr %element
  br label %loop
}

; A limit for each iteration would cost more than it saves.
; CHECK-LABEL: @reloads(
; CHECK-NOT: %limit
define void @reloads(ptr %cursor, ptr %first, i64 %index) {
entry:
  br label %loop
loop:
  %base = phi ptr [ %first, %entry ], [ %next, %loop ]
  %element = getelementptr i8, ptr %base, i64 %index
  call void @stockade.check(ptr %element, i64 1, ptr null)
  store i8 0, ptr %element
  call void @use(ptr %cursor)
  %next = load ptr, ptr %cursor
  br label %loop
}

; An unsafe local needs no loop for that. A held one has no guard beside it.
; CHECK-LABEL: @locals(
; CHECK:     icmp ult i64 %index, 32768
; CHECK-NOT: icmp ult i64 %index, 32768
; CHECK-LABEL: declare
define void @locals(i64 %index) {
  %data = alloca [8 x i64]
  %held = alloca [8 x i64]
  call void @stockade.data_slot(ptr %data)
  call void @stockade.held_slot(ptr %held)
  %one = getelementptr i64, ptr %data, i64 %index
  call void @stockade.check(ptr %one, i64 8, ptr null)
  store i64 0, ptr %one
  %other = getelementptr i64, ptr %held, i64 %index
  call void @stockade.check(ptr %other, i64 8, ptr null)
  store i64 0, ptr %other
  ret void
}

@step = constant i8 0
declare void @use(ptr)
declare void @stockade.data_slot(ptr)
declare void @stockade.held_slot(ptr)
declare void @stockade.check(ptr, i64, ptr)
declare i1 @stockade.stays_in_arena(ptr, ptr) memory(none) nounwind willreturn
declare preserve_allcc void @__stockade_check_arena(ptr, ptr, ptr)
