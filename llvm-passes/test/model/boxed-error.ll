; RUN: %classify %s | FileCheck %s
; The callers of a dependency's cold constructor share its block. Those of std's,
; which grows every vector, must not.

declare ptr @malloc(i64)
declare ptr @stockade.untrusted.dep(ptr)

define internal ptr @error() cold !dbg !3 {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}

define internal ptr @grow() cold !dbg !4 {
  %block = call ptr @malloc(i64 8)
  ret ptr %block
}

; CHECK:      %first = call ptr @error()
; CHECK-NEXT: %second = call ptr @error()
; CHECK-NEXT: %secret = call ptr @grow()
; CHECK-NEXT: %buffer = call ptr @grow.{{[0-9]+}}()
define void @main() {
  %first = call ptr @error()
  %second = call ptr @error()
  %secret = call ptr @grow()
  %buffer = call ptr @grow()
  %marked = call ptr @stockade.untrusted.dep(ptr %second)
  store i8 1, ptr %marked
  %raw = call ptr @stockade.untrusted.dep(ptr %buffer)
  store i8 2, ptr %raw
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!1}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = !DIFile(filename: "src/error.rs", directory: "/registry/parser-1.0.0")
!3 = distinct !DISubprogram(name: "error", file: !2, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "grow", file: !6, type: !5, spFlags: DISPFlagDefinition, unit: !0)
!5 = !DISubroutineType(types: !{})
!6 = !DIFile(filename: "/rustc/0/library/alloc/src/raw_vec.rs", directory: "")
