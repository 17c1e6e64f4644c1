; The optimiser merges functions whose code is the same. It must leave their
; stubs apart, since a naked function cannot be made to call another.
; RUN: %opt -passes='stockade-gate,mergefunc,default<O3>,mergefunc,verify' %s | FileCheck %s

; CHECK-COUNT-2: jmp __stockade_callback
@table = constant [2 x ptr] [ptr @first, ptr @second]

define internal void @first(ptr %value) unnamed_addr #0 {
  call void @release(ptr %value)
  call void @release(ptr %value)
  ret void
}

define internal void @second(ptr %value) unnamed_addr #0 {
  call void @release(ptr %value)
  call void @release(ptr %value)
  ret void
}

declare void @release(ptr)

attributes #0 = { "stockade-callback" }
