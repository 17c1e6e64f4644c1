; RUN: %opt -passes=stockade-gate %s | FileCheck %s

; CHECK: @table = constant ptr @stockade.callback.local
@table = constant ptr @local

define internal void @local(ptr byval([24 x i8]) %block) "stockade-callback" {
  ret void
}

; CHECK-LABEL: define internal void @exported.body(
define void @exported(ptr %p) "stockade-callback" personality ptr @personality {
; CHECK-NEXT: call void @local(
  call void @local(ptr byval([24 x i8]) %p)
; CHECK-NEXT: call void @register(ptr @stockade.callback.local, ptr @exported)
  call void @register(ptr @local, ptr @exported)
  ret void
}

; CHECK: define i32 @personality() #{{[0-9]+}} section "stockade_text" {
; CHECK-NEXT: ret i32 0
define i32 @personality() "stockade-callback" {
  ret i32 0
}

; CHECK: define internal i32 @main.body(
define i32 @main() {
  ret i32 0
}

declare void @register(ptr, ptr)

; CHECK: define internal void @stockade.callback.local(ptr byval([24 x i8])
; CHECK-NEXT: movl $$24, %r11d\0Ajmp __stockade_callback{{.*}}(ptr @local)
; CHECK: define void @exported(
; CHECK-NEXT: __stockade_callback{{.*}}(ptr @exported.body)
; CHECK: define i32 @main(
; CHECK-NEXT: __stockade_callback{{.*}}(ptr @main.body)
