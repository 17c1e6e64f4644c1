; The price of knowing the value in an `Arc` by its type: what is stored in one
; may be loaded from another.
; RUN: %classify %s | FileCheck %s --check-prefix=SMALL
; RUN: %classify -stockade-option=thresholds=shared-by-type=0 %s | FileCheck %s --check-prefix=LARGE

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)
declare ptr @stockade.shared.a(ptr)

; SMALL: %held = call ptr @malloc(i64 8){{$}}
; LARGE: %held = call ptr @malloc(i64 8), !stockade.class
define void @main() {
  %held = call ptr @malloc(i64 8)
  %first = call ptr @malloc(i64 8)
  %second = call ptr @malloc(i64 8)
  %one = call ptr @stockade.shared.a(ptr %first)
  %another = call ptr @stockade.shared.a(ptr %second)
  store ptr %held, ptr %one
  %back = load ptr, ptr %another
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  ret void
}
