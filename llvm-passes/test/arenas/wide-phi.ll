; An index that is small on each of many paths needs no test of its arena.
; RUN: %opt -stockade-option=slot-size=137438953472 -passes=stockade-confine,stockade-lower %s > %t
; RUN: not grep check_arena %t
; RUN: sed 's/\[ 3, /[ %%n, /' %s | %opt -stockade-option=slot-size=137438953472 \
; RUN:   -passes=stockade-confine,stockade-lower | grep -q check_arena

define void @f(ptr %base, i64 %n, i16 %small) {
entry:
  %wide = zext i16 %small to i64
  switch i64 %n, label %join [ i64 1, label %one  i64 2, label %two  i64 3, label %three ]
one:
  br label %join
two:
  br label %join
three:
  br label %join
join:
  %index = phi i64 [ %wide, %entry ], [ 1, %one ], [ 2, %two ], [ 3, %three ]
  %element = getelementptr i8, ptr %base, i64 %index
  store i8 0, ptr %element, !stockade.checked !{}
  ret void
}
