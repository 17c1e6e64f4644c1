; std's own copy of rustc-demangle is not optimised again. The program's copy is.
; RUN: %opt -passes=stockade-spare-backtrace %s | FileCheck %s

; CHECK: define void @_RNvCs1_14rustc_demangle4read() [[SPARED:#[0-9]+]] !dbg
; CHECK: define void @_RNvCs2_14rustc_demangle4read() !dbg
; CHECK: define void @_RNvCs3_3std5print() !dbg
; CHECK: attributes [[SPARED]] = { noinline optnone }
define void @_RNvCs1_14rustc_demangle4read() optsize !dbg !4 {
  ret void
}

define void @_RNvCs2_14rustc_demangle4read() !dbg !5 {
  ret void
}

define void @_RNvCs3_3std5print() !dbg !6 {
  ret void
}

!llvm.dbg.cu = !{!0, !1}
!llvm.module.flags = !{!7}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !2, emissionKind: LineTablesOnly)
!1 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !3, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "library/std/src/lib.rs", directory: "/rustc/0123")
!3 = !DIFile(filename: "src/lib.rs", directory: "/crates/rustc-demangle")
!4 = distinct !DISubprogram(name: "read", spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "read", spFlags: DISPFlagDefinition, unit: !1)
!6 = distinct !DISubprogram(name: "print", spFlags: DISPFlagDefinition, unit: !0)
!7 = !{i32 2, !"Debug Info Version", i32 3}
