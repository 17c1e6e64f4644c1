; RUN: %classify %s | FileCheck %s
; A coroutine's variable is known by its key, whatever else shares its bytes.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

declare ptr @stockade.saved.a(ptr)
declare ptr @stockade.saved.b(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %state = alloca [8 x i8]
  %one = call ptr @stockade.saved.a(ptr %state)
  %another = call ptr @stockade.saved.b(ptr %state)
  store ptr %reached, ptr %one
  store ptr %apart, ptr %another
  %back = load ptr, ptr %one
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}

!stockade.fields = !{!0, !1}
!0 = !{!"a", i64 8}
!1 = !{!"b", i64 8}
