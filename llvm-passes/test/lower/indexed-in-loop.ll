; The test of an index also serves for the step that led to the write.
; RUN: %opt -stockade-option=slot-size=137438953472 -passes=stockade-lower %s | FileCheck %s

; CHECK-LABEL: @appends(
; CHECK: %known = alloca i64
; CHECK: load i64, ptr %known
; CHECK: call preserve_allcc void @__stockade_check_arena({{.*}} %base, {{.*}}@step)
; CHECK: store i64 %{{[0-9]+}}, ptr %known
; CHECK: br i1 true, label %write
define void @appends(ptr %vector, i64 %index) {
  br label %loop
loop:
  %base = load ptr, ptr %vector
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

; A base that the loop itself moves would never be the remembered one.
; CHECK-LABEL: @advances(
; CHECK-NOT: %known
; CHECK-LABEL: declare
define void @advances(ptr %cursor, i64 %index) {
  br label %loop
loop:
  %base = load ptr, ptr %cursor
  %element = getelementptr i8, ptr %base, i64 %index
  call void @stockade.check(ptr %element, i64 1, ptr null)
  store i8 0, ptr %element
  store ptr %element, ptr %cursor
  br label %loop
}

@step = constant i8 0
declare void @use(ptr)
declare void @stockade.check(ptr, i64, ptr)
declare i1 @stockade.stays_in_arena(ptr, ptr) memory(none) nounwind willreturn
declare preserve_allcc void @__stockade_check_arena(ptr, ptr, ptr)
