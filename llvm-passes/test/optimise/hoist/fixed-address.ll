; A write that may not happen is not reported early: failing the test only
; selects the checked copy.
; RUN: %opt -passes='stockade-confine,function(stockade-hoist-checks)' %s | FileCheck %s
;
; A loop that is too long to copy keeps its check.
; RUN: %opt -passes='stockade-confine,function(stockade-hoist-checks)' %s \
; RUN:   -stockade-option=thresholds=longest-loop=0 | FileCheck %s --check-prefix=LONG
; LONG-NOT: @__stockade_region_base
; LONG: {{^}}write:
; LONG-NEXT: @stockade.check(ptr %p,

; CHECK: load i64, ptr @__stockade_region_base
; CHECK-NOT: @stockade.check
; CHECK: write.checked:
; CHECK-NEXT: @stockade.check(ptr %p,
define i64 @f(ptr %p) {
entry:
  br label %loop
loop:
  %value = call i64 @next()
  switch i64 %value, label %write [ i64 0, label %exit
                                    i64 1, label %loop ]
write:
  store i64 %value, ptr %p, !stockade.checked !{}
  br label %loop
exit:
  ret i64 %value
}

declare i64 @next()
