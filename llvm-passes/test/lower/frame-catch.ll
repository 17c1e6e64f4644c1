; A function that catches resets the stack even if it has no frame of its own.
; One that only cleans up pays nothing.
; RUN: %opt -passes=stockade-lower %s | FileCheck %s

; CHECK-LABEL: @catches(
; CHECK: store volatile ptr %stack_top, ptr %unsafe.top.kept
; CHECK: landingpad
; CHECK: [[TOP:%.*]] = load volatile ptr, ptr %unsafe.top.kept
; CHECK-NEXT: [[PLACE:%.*]] = call {{.*}}(ptr {{.*}}@__stockade_stack_top)
; CHECK-NEXT: store ptr [[TOP]], ptr [[PLACE]]
define void @catches() personality ptr @personality {
  invoke void @throws() to label %done unwind label %caught
caught:
  landingpad { ptr, i32 } catch ptr null
  br label %done
done:
  ret void
}

; CHECK-LABEL: @cleans_up(
; CHECK-NOT: __stockade_stack
define void @cleans_up() personality ptr @personality {
  invoke void @throws() to label %done unwind label %cleanup
cleanup:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
done:
  ret void
}

declare void @throws()
declare i32 @personality(...)
