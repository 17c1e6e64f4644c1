; The values that are formatted reach a sink only through its vtable, so each
; `Formatter` gets the methods that suit its own sink.
; RUN: %classify %s | FileCheck %s

@table = constant <{ [24 x i8], ptr, ptr }> <{ [24 x i8] zeroinitializer, ptr @write_str, ptr @write_char }>

; CHECK-LABEL: define {{.*}}@main(
; CHECK: %exposed = alloca {{.*}}!stockade.class
; CHECK-NEXT: %kept = alloca i64, align 8{{$}}
; CHECK: store ptr [[FIRST:@table[.0-9]*]], ptr %first.table
; CHECK-NOT: store ptr [[FIRST]], ptr %second.table
define void @main() !dbg !3 {
  %exposed = alloca i64
  %kept = alloca i64
  %first = alloca [2 x ptr]
  %second = alloca [2 x ptr]
  %untrusted = call ptr @stockade.untrusted.buggy(ptr %exposed)
  store ptr %untrusted, ptr %first
  %first.table = getelementptr ptr, ptr %first, i64 1
  store ptr @table, ptr %first.table, !dbg !4
  store ptr %kept, ptr %second
  %second.table = getelementptr ptr, ptr %second, i64 1
  store ptr @table, ptr %second.table, !dbg !4
  ret void
}

define internal i1 @write_str(ptr %sink, ptr %text, i64 %length) {
  %end = getelementptr i8, ptr %sink, i64 %length
  store i8 0, ptr %end
  ret i1 false
}

define internal i1 @write_char(ptr %sink, i32 %letter) {
  ret i1 false
}

declare ptr @stockade.untrusted.buggy(ptr)

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "library/core/src/fmt/mod.rs", directory: "/rustc/0")
!3 = distinct !DISubprogram(name: "main", file: !2, unit: !1, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 1, scope: !3)
