; A hidden call gives the runtime the same arguments as a plain one, and changes
; nothing of its caller's.
; RUN: %opt -passes=stockade-hide-cold-calls %s -o %t.ll
; RUN: clang -w -O2 %t.ll %S/Inputs/cold-calls.c -o %t && %t | FileCheck %s
; RUN: clang -w -O2 %s %S/Inputs/cold-calls.c -o %t && %t | FileCheck %s

; The hot path of a leaf then needs no frame, and leaves its arguments alone.
; RUN: llc -O2 %t.ll -o - | FileCheck %s --check-prefix=HIDDEN
; RUN: llc -O2 %s -o - | FileCheck %s --check-prefix=PLAIN

target triple = "x86_64-unknown-linux-gnu"

@site = private constant i64 77

; CHECK: asked about 2 1 77 from swapped
; CHECK-NEXT: kept 1 2 3
; HIDDEN-LABEL: swapped:
; HIDDEN-NOT: {{push|mov}}
; HIDDEN: jne report
; PLAIN-LABEL: swapped:
; PLAIN: push
; PLAIN: report
define void @swapped(i64 %first, i64 %second, i64 %third) uwtable {
  %is_rare = icmp eq i64 %first, 1
  br i1 %is_rare, label %cold, label %hot, !prof !0
cold:
  call preserve_allcc void @__stockade_check_slow(i64 %second, i64 %first, ptr @site)
  br label %hot
hot:
  tail call void @report(i64 %first, i64 %second, i64 %third)
  ret void
}

; CHECK-NEXT: asked about 5 8 99 from numbers
; CHECK-NEXT: asked about 5 4294967296 99 from numbers
; CHECK-NEXT: asked about 5 5 77 from numbers
define void @numbers(i64 %address, ptr %site) uwtable {
  call preserve_allcc void @__stockade_check_slow(i64 %address, i64 8, ptr %site)
  call preserve_allcc void @__stockade_check_slow(i64 %address, i64 4294967296, ptr %site)
  call preserve_allcc void @__stockade_check_slow(i64 %address, i64 %address, ptr @site)
  ret void
}

; CHECK-NEXT: fits 1 0
define zeroext i1 @fits(i64 %address, i64 %length) uwtable {
  %fits = call preserve_allcc i1 @__stockade_fits_exactly(i64 %address, i64 %length)
  ret i1 %fits
}

; A leaf would keep this local below the stack pointer, where a call writes.
; CHECK-NEXT: local 42
define i64 @local(i64 %value) uwtable {
  %slot = alloca i64
  store volatile i64 %value, ptr %slot
  call preserve_allcc i1 @__stockade_fits_exactly(i64 1, i64 2)
  %after = load volatile i64, ptr %slot
  ret i64 %after
}

; CHECK-NEXT: distance 16
define i64 @from_stack_pointer() uwtable {
  %place = call ptr @llvm.stacksave()
  %found = call preserve_allcc ptr @__stockade_find_mirror(ptr %place, i64 16)
  %again = call ptr @llvm.stacksave()
  %end = ptrtoint ptr %found to i64
  %start = ptrtoint ptr %again to i64
  %distance = sub i64 %end, %start
  ret i64 %distance
}

declare void @report(i64, i64, i64)
declare preserve_allcc void @__stockade_check_slow(i64, i64, ptr)
declare preserve_allcc i1 @__stockade_fits_exactly(i64, i64)
declare preserve_allcc ptr @__stockade_find_mirror(ptr, i64)

!0 = !{!"branch_weights", i32 1, i32 2000}
