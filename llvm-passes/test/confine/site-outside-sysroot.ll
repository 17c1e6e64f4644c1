; A write that std makes is reported at the user's line that it was inlined into.
; The file is named with its package's folder, which is not the current one.
; RUN: %opt -passes=stockade-confine %s | FileCheck %s

; CHECK: @stockade.file = {{.*}} c"app/src/main.rs\00"
; CHECK: @stockade.site = {{.*}} { ptr @stockade.file, i32 12, i32 5, i32 0 }
define void @f(ptr %p) !dbg !3 {
  store i8 0, ptr %p, !dbg !6, !stockade.checked !{}
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!7}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "src/main.rs", directory: "/home/user/app")
!2 = !DIFile(filename: "library/core/src/ptr/mod.rs", directory: "/rustc/ac68faa2")
!3 = distinct !DISubprogram(name: "f", file: !1, line: 10, spFlags: DISPFlagDefinition, unit: !0)
!4 = distinct !DISubprogram(name: "write", file: !2, line: 900, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DILocation(line: 12, column: 5, scope: !3)
!6 = !DILocation(line: 910, column: 9, scope: !4, inlinedAt: !5)
!7 = !{i32 2, !"Debug Info Version", i32 3}
