; Takes the place of std's function that names a frame of a backtrace. With all
; that it calls, that function is two thirds of a small program. So it is
; compiled once, as part of the runtime: see symboliser.ll.
;
; The callback is still called from here, where the analysis sees it.
; tools/xpy/std.py fills in the names.

%Symbol = type [7 x i64]
%FnMutTable = type { ptr, i64, i64, ptr, ptr }

declare hidden i1 @${entry}(ptr, i64, ptr, i64) nounwind

define fastcc void @${look_up}(ptr %address, ptr %callback, ptr %table) noinline uwtable {
start:
  %what = alloca ptr
  %symbol = alloca %Symbol, align 8
  store ptr %address, ptr %what
  %call_mut_at = getelementptr %FnMutTable, ptr %table, i64 0, i32 4
  %call_mut = load ptr, ptr %call_mut_at
  br label %find

; A frame has one symbol for each function that was inlined there.
find:
  %index = phi i64 [ 0, %start ], [ %next, %found ]
  %exists = call i1 @${entry}(ptr %what, i64 %index, ptr %symbol,
      i64 ptrtoint (ptr getelementptr (%Symbol, ptr null, i64 1) to i64))
  br i1 %exists, label %found, label %done

found:
  call void %call_mut(ptr %callback, ptr %symbol)
  %next = add i64 %index, 1
  br label %find

done:
  ret void
}
