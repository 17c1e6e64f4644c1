; RUN: %classify %s | FileCheck %s
; A write is aimed at the region only if none of its targets is a static or a mapping.

@static = internal global i64 0

declare ptr @malloc(i64)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare ptr @stockade.untrusted.dep(ptr)

; CHECK: store i8 1, {{.*}} !stockade.in_region
; CHECK: store i8 2, ptr %or_static, align 1, !stockade.checked !{{[0-9]+$}}
; CHECK: store i8 3, ptr %or_mapping, align 1, !stockade.checked !{{[0-9]+$}}
define void @main(i1 %which) {
  %slot = alloca i64
  %block = call ptr @malloc(i64 8)
  %mapping = call ptr @mmap(ptr null, i64 4096, i32 3, i32 34, i32 -1, i64 0)
  %or_slot = select i1 %which, ptr %block, ptr %slot
  %first = call ptr @stockade.untrusted.dep(ptr %or_slot)
  store i8 1, ptr %first
  %or_static = select i1 %which, ptr %block, ptr @static
  %second = call ptr @stockade.untrusted.dep(ptr %or_static)
  store i8 2, ptr %second
  %or_mapping = select i1 %which, ptr %block, ptr %mapping
  %third = call ptr @stockade.untrusted.dep(ptr %or_mapping)
  store i8 3, ptr %third
  ret void
}
