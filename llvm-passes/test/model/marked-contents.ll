; RUN: %classify %s | FileCheck %s
; As after set_len: the buffer is untrusted, and the header stays safe.

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @stockade.contents.dep(ptr, ...)

; CHECK: %header = alloca [24 x i8], align 1{{$}}
; CHECK: %buffer = call ptr @malloc(i64 8), !stockade.class
; CHECK: call void @free(ptr %loaded), !stockade.checked
define void @main() {
  %header = alloca [24 x i8]
  %buffer = call ptr @malloc(i64 8)
  %field = getelementptr inbounds i8, ptr %header, i64 8
  store ptr %buffer, ptr %field
  call void (ptr, ...) @stockade.contents.dep(ptr %header, i64 8, i64 0)
  %loaded = load ptr, ptr %field
  call void @free(ptr %loaded)
  ret void
}
