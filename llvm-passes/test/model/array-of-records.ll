; RUN: %classify %s | FileCheck %s
; An unknown index mixes the elements of an array, but not their fields.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

@position = internal global i64 0

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %back, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %array = call ptr @malloc(i64 1600)
  %index = load i64, ptr @position, !noundef !{}
  %element = getelementptr inbounds [16 x i8], ptr %array, i64 %index
  %second = getelementptr inbounds i8, ptr %element, i64 8
  store ptr %apart, ptr %element
  store ptr %reached, ptr %second
  %third.second = getelementptr inbounds i8, ptr %array, i64 40
  %back = load ptr, ptr %third.second
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
