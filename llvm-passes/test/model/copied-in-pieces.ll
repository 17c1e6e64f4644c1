; RUN: %classify %s | FileCheck %s
; An enum whose other variant has a small field is copied around that field.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %to = alloca ptr
  %bits = ptrtoint ptr %reached to i64
  %low = trunc i64 %bits to i8
  %shifted = lshr i64 %bits, 8
  %high = trunc i64 %shifted to i56
  store i8 %low, ptr %to
  %rest = getelementptr inbounds i8, ptr %to, i64 1
  store i56 %high, ptr %rest
  %back = load ptr, ptr %to
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
