; RUN: %classify %s | FileCheck %s
; One call may stand for those of two methods. If its vtable is among the merged
; objects, it still reaches both, and a call of one method reaches only that.

declare ptr @elsewhere(ptr)
declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

@vtable = internal constant [6 x ptr]
  [ptr null, ptr @selected, ptr @joined, ptr @fixed, ptr @apart, ptr null]

; CHECK: store i8 1, ptr %self, align 1, !stockade.checked
define internal void @selected(ptr %self) {
  store i8 1, ptr %self
  ret void
}

; CHECK: store i8 2, ptr %self, align 1, !stockade.checked
define internal void @joined(ptr %self, i8 %unused) {
  store i8 2, ptr %self
  ret void
}

; CHECK: store i8 3, ptr %self, align 1, !stockade.checked
define internal void @fixed(ptr %self, i16 %unused) {
  store i8 3, ptr %self
  ret void
}

; CHECK: store i8 4, ptr %self, align 1{{$}}
define internal void @apart(ptr %self, i16 %unused) {
  store i8 4, ptr %self
  ret void
}

define void @main(i1 %which) {
start:
  %block = call ptr @malloc(i64 8)
  %self = call ptr @stockade.untrusted.dep(ptr %block)
  %table = call ptr @elsewhere(ptr @vtable)
  %offset = select i1 %which, i64 8, i64 40
  %selected.at = getelementptr inbounds i8, ptr %table, i64 %offset
  %selected = load ptr, ptr %selected.at, !invariant.load !{}
  call void %selected(ptr %self)
  %one = getelementptr inbounds i8, ptr %table, i64 16
  br i1 %which, label %otherwise, label %join
otherwise:
  %other = getelementptr inbounds i8, ptr %table, i64 40
  %other.table = call ptr @elsewhere(ptr @vtable)
  br label %join
join:
  %joined.at = phi ptr [ %one, %start ], [ %other, %otherwise ]
  %either.table = phi ptr [ %table, %start ], [ %other.table, %otherwise ]
  %joined = load ptr, ptr %joined.at, !invariant.load !{}
  call void %joined(ptr %self, i8 0)
  %fixed.at = getelementptr inbounds i8, ptr %either.table, i64 24
  %fixed = load ptr, ptr %fixed.at, !invariant.load !{}
  call void %fixed(ptr %self, i16 0)
  ret void
}
