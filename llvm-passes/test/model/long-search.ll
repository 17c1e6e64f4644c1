; An address that is only hashed and compared does not get away. A search that
; gives up before it finds that out must assume that it does.
; RUN: %classify %s | FileCheck %s --check-prefix=FINISHED
; RUN: %classify -stockade-option=thresholds=most-searched=1 %s | FileCheck %s --check-prefix=GAVE-UP

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)
declare i64 @stockade.address.dep(i64)
declare ptr @stockade.from_address.dep(ptr)

@token = internal global i64 0

; FINISHED: %hashed = call ptr @malloc(i64 8){{$}}
; GAVE-UP: %hashed = call ptr @malloc(i64 8), !stockade.class
define i1 @main() {
  %hashed = call ptr @malloc(i64 8)
  %bits = ptrtoint ptr %hashed to i64
  %address = call i64 @stockade.address.dep(i64 %bits)
  %spread = mul i64 %address, 3
  %hash = lshr i64 %spread, 7
  %same = icmp eq i64 %hash, 5
  %unknown = load i64, ptr @token, !noundef !{}
  %cast = inttoptr i64 %unknown to ptr
  %back = call ptr @stockade.from_address.dep(ptr %cast)
  %marked = call ptr @stockade.untrusted.dep(ptr %back)
  store i8 1, ptr %marked
  ret i1 %same
}
