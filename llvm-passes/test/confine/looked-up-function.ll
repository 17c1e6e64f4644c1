; A pointer from dlsym needs no gate if it is a libc function that we know.
; RUN: %opt -passes=stockade-confine %s | FileCheck %s --implicit-check-not=@something_else

@known = constant [10 x i8] c"getrandom\00"
@unknown = constant [15 x i8] c"something_else\00"

; CHECK: %found = call ptr @dlsym(ptr null, ptr @known){{$}}
; CHECK: icmp eq ptr %found, @getrandom
; CHECK: @stockade.check(ptr %buffer, i64 %length,
; CHECK: call i64 @getrandom(ptr %buffer, i64 %length, i32 0){{$}}
; CHECK: call i64 %found({{.*}}), !stockade.gated
; CHECK: declare extern_weak void @getrandom(
define i64 @f(ptr %buffer, i64 %length) {
  call ptr @dlsym(ptr null, ptr @unknown)
  %found = call ptr @dlsym(ptr null, ptr @known), !stockade.gated !{}
  %filled = call i64 %found(ptr %buffer, i64 %length, i32 0), !stockade.gated !{}
  ret i64 %filled
}

declare ptr @dlsym(ptr, ptr)
