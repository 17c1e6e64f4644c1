; For every address and base, a redirected write lies in the region or its guards.
;
; DEFINE: %{lower} = %opt -stockade-option=region-size=4294967296 -passes=stockade-confine,stockade-lower
; DEFINE: %{prove} = %python %S/Inputs/prove.py 4294967296
; RUN: %{lower} -stockade-option=confinement=mask %s | %{prove} | FileCheck %s
; RUN: %{lower} -stockade-option=confinement=segue %s | tee %t | %{prove} | FileCheck %s
; RUN: grep 'store i8 0, ptr addrspace(256)' %t
;
; Control: the prover must object to a mask that is too wide.
; RUN: sed '/ and /s/4294967295/8589934591/' %t | %{prove} | FileCheck %s --check-prefix=WIDE

; CHECK: element: proved
; WIDE: element: can write outside
define void @element(ptr %p, i64 %i) {
  %element = getelementptr inbounds nuw i64, ptr %p, i64 %i
  store i64 0, ptr %element, !stockade.checked !{}, !stockade.in_region !{}
  ret void
}

; The farthest offsets and the longest write that still share one mask, and one that does not.
; CHECK: shared_mask: proved
define void @shared_mask(ptr %p) {
  %first = getelementptr inbounds i8, ptr %p, i64 131072
  store i8 0, ptr %first, !stockade.checked !{}, !stockade.in_region !{}
  %above = getelementptr i8, ptr %first, i64 65536
  call void @llvm.memset.p0.i64(ptr %above, i8 0, i64 65536, i1 false), !stockade.checked !{}, !stockade.in_region !{}
  %below = getelementptr i8, ptr %first, i64 -65536
  store i128 0, ptr %below, !stockade.checked !{}, !stockade.in_region !{}
  %far = getelementptr inbounds i8, ptr %p, i64 -1048577
  store i8 0, ptr %far, !stockade.checked !{}, !stockade.in_region !{}
  ret void
}
