; The stores behind std's intrinsics are checked writes, whoever wrote them.
; RUN: %classify %s 2>&1 | FileCheck %s --implicit-check-not=warning

; CHECK: call void asm sideeffect "vmovntdq ${1:t}, $0", "=*m,x"(ptr elementtype([32 x i8]) %target, {{.*}} !stockade.checked
; CHECK: call void @llvm.masked.store.v1i32.p0({{.*}} %target, {{.*}} !stockade.checked
; CHECK: [[BYTE:%.*]] = getelementptr i8, ptr %target
; CHECK: store i8 {{.*}}, ptr [[BYTE]], {{.*}} !stockade.checked
define i8 @main(ptr %target, <4 x i64> %wide, <4 x float> %narrow, <8 x i1> %mask, i32 %bit) {
  call void asm inteldialect "vmovntdq [${0:q}],${1:t}", "r,x,~{memory}"(ptr %target, <4 x i64> %wide)
  call void asm inteldialect "vmovss [${0:q}]{${1}}, ${2:x}", "r,^Yk,x,~{memory}"(ptr %target, <8 x i1> %mask, <4 x float> %narrow)
  %was = call i8 asm sideeffect "btsl ${2:k}, (${1:q})\0Asetc ${0}", "=&q,r,r,~{memory}"(ptr %target, i32 %bit)
  ret i8 %was
}
