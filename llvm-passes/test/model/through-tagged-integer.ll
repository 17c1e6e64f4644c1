; RUN: %classify %s | FileCheck %s
; A pointer is followed through an integer with a tag in its low bits.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %address = ptrtoint ptr %reached to i64
  %tagged = or i64 %address, 5
  %untagged = and i64 %tagged, -8
  %back = inttoptr i64 %untagged to ptr
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
