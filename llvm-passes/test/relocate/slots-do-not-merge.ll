; LLVM would use one slot for both sides of a copy, as the control shows.
; RUN: %opt -passes=memcpyopt %s | FileCheck %s --check-prefix=CONTROL
; RUN: %opt -passes='stockade-relocate,function(memcpyopt)' %s | FileCheck %s

; CONTROL-NOT: call void @llvm.memcpy
; CHECK: call void @fill(ptr %exposed)
; CHECK: call void @llvm.memcpy
; CHECK: call void @use(ptr %secret)
define void @f() {
  %exposed = alloca [64 x i8], !stockade.class !{!"unsafe"}
  %secret = alloca [64 x i8]
  call void @fill(ptr %exposed)
  call void @llvm.memcpy.p0.p0.i64(ptr %secret, ptr %exposed, i64 64, i1 false)
  call void @use(ptr %secret)
  ret void
}

declare void @fill(ptr captures(none)) nounwind
declare void @use(ptr captures(none)) nounwind
