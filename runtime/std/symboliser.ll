; The way into the runtime's private copy of the code that resolve.ll replaces.
; Any placeholder but `entry` and `look_up` is the symbol of std that ends so.

; How many symbols are still to skip, and where the wanted one goes.
%Search = type { i64, ptr, i64 }

@table = private constant { ptr, i64, i64, ptr, ptr }
    { ptr null, i64 0, i64 1, ptr null, ptr @visit }

define private void @visit(ptr %search, ptr %symbol) uwtable {
  %left = load i64, ptr %search
  %fewer = sub i64 %left, 1
  store i64 %fewer, ptr %search
  %is_wanted = icmp eq i64 %left, 0
  br i1 %is_wanted, label %copy, label %done

copy:
  %out_at = getelementptr %Search, ptr %search, i64 0, i32 1
  %out = load ptr, ptr %out_at
  %size_at = getelementptr %Search, ptr %search, i64 0, i32 2
  %size = load i64, ptr %size_at
  call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %symbol, i64 %size, i1 false)
  br label %done

done:
  ret void
}

define i1 @${entry}(ptr %what, i64 %index, ptr %out, i64 %size) uwtable {
  %search = alloca %Search
  %first = insertvalue %Search poison, i64 %index, 0
  %second = insertvalue %Search %first, ptr %out, 1
  %whole = insertvalue %Search %second, i64 %size, 2
  store %Search %whole, ptr %search
  %address = load ptr, ptr %what
  call fastcc void @${look_up}(ptr %address, ptr %search, ptr @table)
  %left = load i64, ptr %search
  %exists = icmp slt i64 %left, 0
  ret i1 %exists
}

; The copy allocates through std's `System`, whose calls lead to the safe heap.

define ptr @${___rust_alloc}(i64 %size, i64 %align) {
  %block = tail call ptr @${___rdl_alloc}(i64 %size, i64 %align)
  ret ptr %block
}

define ptr @${___rust_alloc_zeroed}(i64 %size, i64 %align) {
  %block = tail call ptr @${___rdl_alloc_zeroed}(i64 %size, i64 %align)
  ret ptr %block
}

define ptr @${___rust_realloc}(ptr %old, i64 %size, i64 %align, i64 %wanted) {
  %block = tail call ptr @${___rdl_realloc}(ptr %old, i64 %size, i64 %align, i64 %wanted)
  ret ptr %block
}

define void @${___rust_dealloc}(ptr %block, i64 %size, i64 %align) {
  tail call void @${___rdl_dealloc}(ptr %block, i64 %size, i64 %align)
  ret void
}

define void @${___rust_no_alloc_shim_is_unstable_v2}() {
  ret void
}

; It has no panics of its own, nor anything to catch one.

define void @${rust_begin_unwind}(ptr %info) {
  call void @abort()
  unreachable
}

define void @${___rust_alloc_error_handler}(i64 %size, i64 %align) {
  call void @abort()
  unreachable
}

declare fastcc void @${look_up}(ptr, ptr, ptr)
declare ptr @${___rdl_alloc}(i64, i64)
declare ptr @${___rdl_alloc_zeroed}(i64, i64)
declare ptr @${___rdl_realloc}(ptr, i64, i64, i64)
declare void @${___rdl_dealloc}(ptr, i64, i64)
declare void @abort()
