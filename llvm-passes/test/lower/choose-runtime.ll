; Only a call counts, and not a declaration that optimisation has left unused.
; RUN: %opt -passes=stockade-choose-runtime %s | FileCheck %s --check-prefix=PLAIN
; RUN: sed 's/@other/@__stockade_vault_key/' %s | %opt -passes=stockade-choose-runtime | FileCheck %s
; RUN: sed 's/@other/@__stockade_domain_key/' %s | %opt -passes=stockade-choose-runtime | FileCheck %s

; PLAIN: module asm ".globl __stockade_runtime_plain"
; CHECK: module asm ".globl __stockade_runtime_with_domains"
define i32 @f() {
  %key = call i32 @other()
  ret i32 %key
}

declare i32 @other()
declare void @__stockade_domain_yield()
