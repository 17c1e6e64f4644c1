; RUN: %opt -passes=stockade-confine %s | FileCheck %s

; CHECK-LABEL: @argument(
; CHECK: icmp ne ptr %p, null
; CHECK: @stockade.check(ptr %p, i64 %n,
; CHECK: @read(
define void @argument(ptr %p, i64 %n) {
  call i64 @read(i32 0, ptr %p, i64 %n), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @product(
; CHECK: [[NEGATIVE:%.*]] = icmp slt i32 %n, 0
; CHECK: select i1 [[NEGATIVE]], i32 0, i32 %n
; CHECK: @llvm.umul.with.overflow.i64(i64 %{{.*}}, i64 12)
; CHECK: [[BYTES:%.*]] = select i1 %{{.*}}, i64 -1,
; CHECK: @stockade.check(ptr %p, i64 [[BYTES]],
define void @product(ptr %p, i32 %n) {
  call i32 @epoll_wait(i32 0, ptr %p, i32 %n, i32 0), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @listed_argument_only(
; CHECK: [[ROOM:%.*]] = select i1 %{{.*}}, ptr @stockade.zero, ptr %length
; CHECK: load i32, ptr [[ROOM]]
; CHECK: @stockade.check(ptr %address,
; CHECK-NOT: @stockade.check
; CHECK: @accept(
define void @listed_argument_only(ptr %address, ptr %length) {
  call i32 @accept(i32 0, ptr %address, ptr %length), !stockade.checked !{i32 1}
  ret void
}

; The second is recvmsg by its number.
; CHECK-LABEL: @vectored(
; CHECK: @__stockade_check_iovec(ptr %p, i64 2,
; CHECK: @stockade.check(ptr %p, i64 56,
; CHECK: @__stockade_check_msghdr(ptr %p,
define void @vectored(ptr %p) {
  call i64 @readv(i32 0, ptr %p, i64 2), !stockade.checked !{}
  call i64 (i64, ...) @syscall(i64 47, i32 0, ptr %p, i32 0), !stockade.checked !{}
  ret void
}

; getrandom by its number, and then FIONREAD.
; CHECK-LABEL: @constant_commands(
; CHECK: [[BUFFER:%.*]] = inttoptr i64 %address to ptr
; CHECK: @stockade.check(ptr [[BUFFER]], i64 32,
; CHECK: @stockade.check(ptr %p, i64 4,
define void @constant_commands(i64 %address, ptr %p) {
  call i64 (i64, ...) @syscall(i64 318, i64 %address, i64 32, i32 0), !stockade.checked !{}
  call i32 (i32, i64, ...) @ioctl(i32 0, i64 21531, ptr %p), !stockade.checked !{}
  ret void
}

; A `socklen_t` has no sign, and `inet_ntop` needs at most 16 bytes of it.
; CHECK-LABEL: @upper_bound(
; CHECK: @stockade.check(ptr %p, i64 16,
define void @upper_bound(ptr %p) {
  call ptr @inet_ntop(i32 2, ptr %p, ptr %p, i32 -1), !stockade.checked !{}
  ret void
}

; The callee reads the whole register, whatever the caller's declaration says.
; CHECK-LABEL: @narrow_count(
; CHECK: [[WIDE:%.*]] = zext i32 %n to i64
; CHECK: @stockade.check(ptr %p, i64 [[WIDE]],
; CHECK: @read(i32 0, ptr %p, i64 [[WIDE]])
define void @narrow_count(ptr %p, i32 %n) {
  call i64 @read(i32 0, ptr %p, i32 %n), !stockade.checked !{}
  ret void
}

; CHECK-LABEL: @only_reads(
; CHECK-NEXT: @write(
define void @only_reads(ptr %p) {
  call i64 @write(i32 0, ptr %p, i64 1), !stockade.checked !{}
  ret void
}

declare i64 @read(i32, ptr, i64)
declare i64 @write(i32, ptr, i64)
declare i64 @readv(i32, ptr, i64)
declare i32 @epoll_wait(i32, ptr, i32, i32)
declare i32 @accept(i32, ptr, ptr)
declare ptr @inet_ntop(i32, ptr, ptr, i32)
declare i64 @syscall(i64, ...)
declare i32 @ioctl(i32, i64, ...)
