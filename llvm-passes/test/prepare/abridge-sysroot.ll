; std's functions keep their names and lines, and the user's keep everything.
; RUN: %opt -passes=stockade-abridge-sysroot %s | FileCheck %s --implicit-check-not=of_std

; CHECK-LABEL: @push(
; CHECK-NEXT: ret void, !dbg
define void @push(ptr %self) !dbg !10 {
    #dbg_value(ptr %self, !14, !DIExpression(), !15)
  ret void, !dbg !15
}

; CHECK-LABEL: @own(
; CHECK-NEXT: #dbg_value
define void @own(ptr %kept) "stockade-crate"="app" !dbg !20 {
    #dbg_value(ptr %kept, !21, !DIExpression(), !22)
  ret void, !dbg !22
}

; CHECK: distinct !DISubprogram(name: "push", scope: [[VEC:![0-9]+]]
; CHECK: [[VEC]] = !DICompositeType({{.*}}name: "Vec<u8>"{{.*}}DIFlagFwdDecl
; CHECK: !DILocalVariable(name: "kept"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Rust, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "lib.rs", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DIBasicType(name: "type_of_std", size: 64)
!4 = !DIDerivedType(tag: DW_TAG_member, name: "field_of_std", scope: !5, baseType: !3)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "Vec<u8>", size: 64, elements: !{!4})
!6 = !DIBasicType(name: "usize", size: 64)
!10 = distinct !DISubprogram(name: "push", scope: !5, file: !1, type: !11, spFlags: DISPFlagDefinition, unit: !0, declaration: !12, retainedNodes: !{!14})
!11 = !DISubroutineType(types: !{null, !3})
!12 = !DISubprogram(name: "push", scope: !5, file: !1, type: !11, spFlags: 0)
!14 = !DILocalVariable(name: "variable_of_std", scope: !10, type: !3)
!15 = !DILocation(line: 7, scope: !10)
!20 = distinct !DISubprogram(name: "own", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!21 = !DILocalVariable(name: "kept", scope: !20, type: !6)
!22 = !DILocation(line: 9, scope: !20)
