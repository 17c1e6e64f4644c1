; Stores and atomics take a 32-bit offset from %gs. A fill may become a call, so it is masked.
; RUN: %opt -stockade-option=confinement=segue -stockade-option=region-size=4294967296 \
; RUN:   -passes=stockade-confine,stockade-lower %s | llc | FileCheck %s
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: fields:
; CHECK: movl %edi, %e[[OFFSET:..]]
; CHECK-NEXT: movq %rsi, %gs:8(%r[[OFFSET]])
; CHECK-NEXT: lock {{.*}}%gs:64(%r[[OFFSET]])
; CHECK-NEXT: retq
define void @fields(ptr %p, i64 %value) {
  %plain = getelementptr i8, ptr %p, i64 8
  store i64 %value, ptr %plain, !stockade.checked !{}, !stockade.in_region !{}
  %counter = getelementptr i8, ptr %p, i64 64
  atomicrmw add ptr %counter, i64 1 monotonic, !stockade.checked !{}, !stockade.in_region !{}
  ret void
}

; LLVM would select this one without its segment, so it is masked.
; CHECK-LABEL: release:
; CHECK: movq __stockade_region_base(%rip), %r[[BASE:..]]
; CHECK-NEXT: lock decq ({{.*}}%r[[BASE]]{{.*}})
define i1 @release(ptr %count) {
  %before = atomicrmw sub ptr %count, i64 1 release, !stockade.checked !{}, !stockade.in_region !{}
  %was_last = icmp eq i64 %before, 1
  ret i1 %was_last
}

; CHECK-LABEL: fill:
; CHECK: movl %edi, %edi
; CHECK: addq __stockade_region_base(%rip), %rdi
; CHECK: memset
define void @fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4096, i1 false), !stockade.checked !{}, !stockade.in_region !{}
  ret void
}
