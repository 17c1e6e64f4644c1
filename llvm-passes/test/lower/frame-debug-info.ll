; A debugger finds a moved local through a native slot that holds the frame.
; RUN: %opt -passes=stockade-relocate,stockade-lower %s | FileCheck %s

; CHECK: #dbg_declare(ptr %unsafe.frame.debug, {{.*}}DW_OP_deref, DW_OP_plus_uconst, 32)
; CHECK: store volatile ptr %unsafe.frame, ptr %unsafe.frame.debug
define void @f() !dbg !2 {
  %large = alloca [32 x i8], !stockade.class !{!"unsafe"}
  %local = alloca i64, !stockade.class !{!"unsafe"}
    #dbg_declare(ptr %local, !3, !DIExpression(), !5)
  call void @use(ptr %large, ptr %local), !dbg !5
  ret void
}

declare void @use(ptr, ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!4}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "main.rs", directory: "")
!2 = distinct !DISubprogram(name: "f", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!3 = !DILocalVariable(name: "local", scope: !2, type: !DIBasicType(name: "u64", size: 64))
!4 = !{i32 2, !"Debug Info Version", i32 3}
!5 = !DILocation(line: 2, scope: !2)
