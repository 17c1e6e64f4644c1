; The stores behind std's intrinsics are writes like any other.
; RUN: %classify %s 2>&1 | FileCheck %s --implicit-check-not=warning

; CHECK: call void asm sideeffect "vmovntdq ${1:t}, $0", "=*m,v"(ptr elementtype([32 x i8]) %target, {{.*}} !stockade.checked
; CHECK: call void @llvm.masked.store.v1i32.p0({{.*}} %target, {{.*}} !stockade.checked
; CHECK: [[BYTE:%.*]] = getelementptr i8, ptr %target
; CHECK: store i8 {{.*}}, ptr [[BYTE]], {{.*}} !stockade.checked
define i8 @main(ptr %target, <4 x i64> %wide, <4 x float> %narrow, <8 x i1> %mask, i32 %bit) {
  %marked = call ptr @stockade.untrusted.app(ptr %target)
  call void asm inteldialect "vmovntdq [${0:q}],${1:t}", "r,x,~{memory}"(ptr %marked, <4 x i64> %wide)
  call void asm inteldialect "vmovss [${0:q}]{${1}}, ${2:x}", "r,^Yk,x,~{memory}"(ptr %marked, <8 x i1> %mask, <4 x float> %narrow)
  %was = call i8 asm sideeffect "btsl ${2:k}, (${1:q})\0Asetc ${0}", "=&q,r,r,~{memory}"(ptr %marked, i32 %bit)
  ret i8 %was
}

declare ptr @stockade.untrusted.app(ptr)
