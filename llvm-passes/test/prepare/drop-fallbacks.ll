; A function goes with the fallback that names it, unless other assembly names it too.
; RUN: %opt -passes=stockade-drop-fallbacks,globaldce %s \
; RUN:   | FileCheck %s --implicit-check-not=only_fallback --implicit-check-not=malloc \
; RUN:     --implicit-check-not=_syntax

; CHECK: module asm "own: jmp shared"
module asm ".intel_syntax"
module asm "# __stockade_fallback_begin"
module asm "malloc: jmp only_fallback"
module asm "# __stockade_fallback_end"
module asm ".att_syntax"
module asm "own: jmp shared"
module asm "# __stockade_fallback_begin"
module asm "free: jmp shared"
module asm "# __stockade_fallback_end"

@llvm.compiler.used = appending global [2 x ptr] [ptr @only_fallback, ptr @shared], section "llvm.metadata"

define internal void @only_fallback() {
  ret void
}

; CHECK: define internal void @shared()
define internal void @shared() {
  ret void
}
