; RUN: %classify %s | FileCheck %s
; An integer of unknown origin may be any address that got away, and no other.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)
declare i64 @stockade.address.dep(i64)
declare ptr @stockade.from_address.dep(ptr)

@token = internal global i64 0

; CHECK: %reached = call ptr @malloc(i64 8), !stockade.class
; CHECK: %apart = call ptr @malloc(i64 8){{$}}
; CHECK: store i8 1, ptr %cast, align 1, !stockade.checked
; CHECK: store i8 2, ptr %apart, align 1{{$}}
define void @main() {
  %reached = call ptr @malloc(i64 8)
  %apart = call ptr @malloc(i64 8)
  %bits = ptrtoint ptr %reached to i64
  %address = call i64 @stockade.address.dep(i64 %bits)
  %scrambled = mul i64 %address, 3
  store i64 %scrambled, ptr @token
  %other.bits = ptrtoint ptr %apart to i64
  %compared = call i64 @stockade.address.dep(i64 %other.bits)
  %same = icmp eq i64 %compared, %address
  %unknown = load i64, ptr @token, !noundef !{}
  %cast = inttoptr i64 %unknown to ptr
  %back = call ptr @stockade.from_address.dep(ptr %cast)
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  store i8 2, ptr %apart
  ret void
}
