//! Source positions.

use std::collections::HashMap;
use std::ptr;

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::*;
use stockade_abi::marker;

use super::{Reader, list, text};
use crate::ir::Frame;

/// The innermost line of `instruction` that is outside the sysroot, or else its outermost.
pub unsafe fn position(instruction: LLVMValueRef) -> Option<String> {
    // SAFETY: as for `Reader`. The list of inlined frames holds only locations.
    unsafe {
        let mut found = None;
        for frame in list(
            LLVMInstructionGetDebugLoc(instruction),
            LLVMDILocationGetInlinedAt,
        ) {
            let file = LLVMDIScopeGetFile(LLVMDILocationGetScope(frame));
            if file.is_null() {
                continue;
            }
            let name = text(|length| LLVMDIFileGetFilename(file, length));
            let folder = text(|length| LLVMDIFileGetDirectory(file, length));
            found = Some(format!("{name}:{}", LLVMDILocationGetLine(frame)));
            if !name.starts_with("/rustc/") && !folder.starts_with("/rustc/") {
                break;
            }
        }
        found
    }
}

/// Numbers the functions' debug records, which a clone does not share with its original.
pub unsafe fn subprograms(module: LLVMModuleRef) -> HashMap<LLVMMetadataRef, usize> {
    let name = concat!(marker!(functions), "\0").as_ptr().cast();
    // SAFETY: as for `Reader`, and the vector has room for all the operands.
    unsafe {
        let count = LLVMGetNamedMetadataNumOperands(module, name);
        let mut listed = vec![ptr::null_mut(); count as usize];
        LLVMGetNamedMetadataOperands(module, name, listed.as_mut_ptr());
        listed
            .into_iter()
            .map(|it| LLVMValueAsMetadata(it))
            .zip(0..)
            .collect()
    }
}

unsafe fn subprogram(context: LLVMContextRef, mut scope: LLVMMetadataRef) -> LLVMMetadataRef {
    // SAFETY: as for `Reader`. Any other local scope is a block, whose second operand is its parent.
    unsafe {
        while !matches!(
            LLVMGetMetadataKind(scope),
            LLVMMetadataKind::LLVMDISubprogramMetadataKind
        ) {
            scope = LLVMValueAsMetadata(LLVMGetOperand(LLVMMetadataAsValue(context, scope), 1));
        }
        scope
    }
}

impl Reader {
    pub(super) unsafe fn frames(&self, instruction: LLVMValueRef) -> Vec<Frame> {
        // SAFETY: see `Reader`. The list of inlined frames holds only locations.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(instruction));
            let all = list(
                LLVMInstructionGetDebugLoc(instruction),
                LLVMDILocationGetInlinedAt,
            );
            let frame = |at| Frame {
                function: self
                    .subprograms
                    .get(&subprogram(context, LLVMDILocationGetScope(at)))
                    .copied(),
                line: LLVMDILocationGetLine(at),
                column: LLVMDILocationGetColumn(at),
            };
            all.into_iter().map(frame).collect()
        }
    }
}
