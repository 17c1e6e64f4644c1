; RUN: %opt -passes=stockade-keep-allocator,stockade-allocator %s | FileCheck %s
; The global allocator gets a copy without marks of a function that it shares.

declare ptr @stockade.untrusted.dep(ptr)

; CHECK-LABEL: define internal void @helper(
; CHECK-NEXT: @stockade.untrusted.dep
define internal void @helper(ptr %block) {
  %marked = call ptr @stockade.untrusted.dep(ptr %block)
  store i8 0, ptr %marked
  ret void
}

; CHECK: define void @_RNvCs1_7___rustc14___rust_dealloc(ptr %block) #[[ENTRY:[0-9]+]]
; CHECK-NEXT: call void @[[COPY:helper\.[0-9]+]](
define void @_RNvCs1_7___rustc14___rust_dealloc(ptr %block) {
  call void @helper(ptr %block)
  ret void
}

; CHECK: define internal void @[[COPY]](
; CHECK-NEXT: store i8 0, ptr %block
; CHECK: attributes #[[ENTRY]] = { noinline "stockade-allocator"="dealloc" "stockade-in-allocator" }
