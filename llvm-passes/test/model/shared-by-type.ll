; In a large program the value in an `Arc` is known by its type, even where the
; pointers to the `Arc`s are confused.
; RUN: %classify %s | FileCheck %s --check-prefixes=CHECK,CONFUSED
; RUN: %classify -stockade-option=thresholds=shared-by-type=0 %s \
; RUN:   | FileCheck %s --check-prefixes=CHECK,APART
;
; Not so if the program also reaches the values without naming their types.
; RUN: sed 's/^;RECAST//' %s | %classify -stockade-option=thresholds=shared-by-type=0 \
; RUN:   | FileCheck %s --check-prefixes=CHECK,CONFUSED

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

declare ptr @stockade.shared.a(ptr)
declare ptr @stockade.shared.b(ptr)
;RECAST declare void @stockade.recast.a(ptr)
;RECAST declare void @stockade.recast.b(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CONFUSED: %other = call ptr @malloc(i64 8), !stockade.class
; APART: %other = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
define void @main(i1 %which) {
  %reached = call ptr @malloc(i64 8)
  %other = call ptr @malloc(i64 8)
  %first = call ptr @malloc(i64 8)
  %second = call ptr @malloc(i64 8)
  %either = select i1 %which, ptr %first, ptr %second
;RECAST call void @stockade.recast.a(ptr null)
;RECAST call void @stockade.recast.b(ptr null)
  %one = call ptr @stockade.shared.a(ptr %either)
  %another = call ptr @stockade.shared.b(ptr %either)
  store ptr %reached, ptr %one
  store ptr %other, ptr %another
  %back = load ptr, ptr %one
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  ret void
}
