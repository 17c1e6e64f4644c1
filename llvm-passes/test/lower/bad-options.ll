; The tests that lowering emits are right only for these forms, and for a region
; whose size is a power of two.
; RUN: not %opt -passes=stockade-lower -stockade-option=region-size=3000000000 %s 2>&1 | FileCheck %s
; RUN: not %opt -passes=stockade-lower -stockade-option=region-size=0 %s 2>&1 | FileCheck %s
; RUN: not %opt -passes=stockade-lower -stockade-option=confinement=hope %s 2>&1 | FileCheck %s

; CHECK: stockade: bad option {{region-size|confinement}}=
