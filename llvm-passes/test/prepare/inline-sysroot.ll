; RUN: %opt -passes=stockade-inline-sysroot %s | FileCheck %s
; In a debug build std's small functions are inlined, and the user's are not.
;
; RUN: %opt -passes=stockade-inline-sysroot -stockade-option=thresholds=largest-inlined=0 %s \
; RUN:   | FileCheck %s --check-prefix=LARGE
; LARGE: call i64 @from_std(

define internal i64 @from_std(i64 %n) "stockade-unoptimised" {
  ret i64 %n
}

define internal i64 @from_user(i64 %n) "stockade-unoptimised" "stockade-crate"="app" {
  ret i64 %n
}

; CHECK-LABEL: @main(
; CHECK-NEXT: call i64 @from_user(i64 %n)
define i64 @main(i64 %n) "stockade-unoptimised" "stockade-crate"="app" {
  %first = call i64 @from_std(i64 %n)
  %second = call i64 @from_user(i64 %first)
  ret i64 %second
}
