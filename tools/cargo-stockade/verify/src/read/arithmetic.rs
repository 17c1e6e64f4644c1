//! Sums, comparisons and sizes. No notice is taken of `inbounds`, `nuw` and the like, which a bug
//! makes false.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::{LLVMIntPredicate, LLVMOpcode, LLVMTypeKind};

use super::{Reader, integer};
use crate::ir::{Id, Logic};

type Parts = (Vec<(Id, i64)>, i64);

unsafe fn opcode(value: LLVMValueRef) -> Option<LLVMOpcode> {
    // SAFETY: as for `Reader`.
    unsafe {
        if !LLVMIsAInstruction(value).is_null() {
            return Some(LLVMGetInstructionOpcode(value));
        }
        (!LLVMIsAConstantExpr(value).is_null()).then(|| LLVMGetConstOpcode(value))
    }
}

unsafe fn is_word(value: LLVMValueRef) -> bool {
    // SAFETY: as for `Reader`.
    unsafe {
        let of = LLVMTypeOf(value);
        match LLVMGetTypeKind(of) {
            LLVMTypeKind::LLVMIntegerTypeKind => LLVMGetIntTypeWidth(of) == 64,
            kind => kind == LLVMTypeKind::LLVMPointerTypeKind,
        }
    }
}

/// If `left == right` has the form `x >> n == 0`, the constant that it says `x` is below.
unsafe fn high_bits_bound(left: LLVMValueRef, right: LLVMValueRef) -> Option<LLVMValueRef> {
    // SAFETY: as for `Reader`.
    unsafe {
        if opcode(left)? != LLVMOpcode::LLVMLShr || !is_word(left) || integer(right)? != 0 {
            return None;
        }
        let bound = 1_u64.checked_shl(integer(LLVMGetOperand(left, 1))?.try_into().ok()?)?;
        Some(LLVMConstInt(LLVMTypeOf(left), bound, 0))
    }
}

impl Reader {
    /// The base of a `getelementptr`, then its variable indices, and the constant bytes.
    pub(super) unsafe fn offset(&mut self, step: LLVMValueRef) -> Parts {
        // SAFETY: see `Reader`. The indices of a `getelementptr` fit its type.
        unsafe {
            let mut inside = LLVMGetGEPSourceElementType(step);
            let (mut terms, mut bytes) = (vec![(self.number(LLVMGetOperand(step, 0)), 1)], 0_i64);
            for number in 1..LLVMGetNumOperands(step) as u32 {
                let index = integer(LLVMGetOperand(step, number));
                if number > 1 && LLVMGetTypeKind(inside) == LLVMTypeKind::LLVMStructTypeKind {
                    let field = index.unwrap_or(0) as u32;
                    bytes = bytes.wrapping_add_unsigned(LLVMOffsetOfElement(
                        self.layout,
                        inside,
                        field,
                    ));
                    inside = LLVMStructGetTypeAtIndex(inside, field);
                    continue;
                }
                if number > 1 {
                    inside = LLVMGetElementType(inside);
                }
                let stride = LLVMABISizeOfType(self.layout, inside) as i64;
                match index {
                    Some(index) => bytes = bytes.wrapping_add(index.wrapping_mul(stride)),
                    None => terms.push((self.number(LLVMGetOperand(step, number)), stride)),
                }
            }
            (terms, bytes)
        }
    }

    pub(super) unsafe fn parts(&mut self, value: LLVMValueRef) -> Option<Parts> {
        use LLVMOpcode::*;
        // SAFETY: see `Reader`. The opcode says which operands there are.
        unsafe {
            let raw = |index| LLVMGetOperand(value, index);
            let factors = match opcode(value).filter(|_| is_word(value))? {
                LLVMGetElementPtr => return Some(self.offset(value)),
                LLVMPtrToInt | LLVMIntToPtr | LLVMFreeze if is_word(raw(0)) => vec![1],
                LLVMXor if integer(raw(1)) == Some(-1) => {
                    return Some((vec![(self.number(raw(0)), -1)], -1));
                }
                LLVMAdd => vec![1, 1],
                LLVMSub => vec![1, -1],
                LLVMMul => vec![integer(raw(1))?],
                LLVMShl => vec![1_i64.checked_shl(integer(raw(1))?.try_into().ok()?)?],
                _ => return None,
            };
            let terms = (0..)
                .zip(factors)
                .map(|(index, factor)| (self.number(raw(index)), factor));
            Some((terms.collect(), 0))
        }
    }

    pub(super) unsafe fn logic(&mut self, value: LLVMValueRef) -> Option<(Logic, [Id; 2])> {
        use {LLVMIntPredicate::*, LLVMOpcode::*};
        // SAFETY: see `Reader`. The opcode says which operands there are.
        unsafe {
            let raw = |index| LLVMGetOperand(value, index);
            let is_flag = || LLVMTypeOf(value) == LLVMTypeOf(raw(0));
            let (logic, operands) = match opcode(value)? {
                LLVMAnd => (Logic::And, [0, 1]),
                LLVMOr => (Logic::Or, [0, 1]),
                LLVMSelect if is_flag() && integer(raw(2)) == Some(0) => (Logic::And, [0, 1]),
                LLVMSelect if is_flag() && integer(raw(1)) == Some(-1) => (Logic::Or, [0, 2]),
                LLVMICmp => match LLVMGetICmpPredicate(value) {
                    LLVMIntULT => (Logic::Below, [0, 1]),
                    LLVMIntUGT => (Logic::Below, [1, 0]),
                    LLVMIntULE => (Logic::AtMost, [0, 1]),
                    LLVMIntUGE => (Logic::AtMost, [1, 0]),
                    LLVMIntEQ if let Some(bound) = high_bits_bound(raw(0), raw(1)) => {
                        let operands = [LLVMGetOperand(raw(0), 0), bound];
                        return Some((Logic::Below, operands.map(|it| self.number(it))));
                    }
                    LLVMIntEQ => (Logic::Equal, [0, 1]),
                    LLVMIntNE => (Logic::Unequal, [0, 1]),
                    _ => return None,
                },
                _ => return None,
            };
            Some((logic, operands.map(|index| self.number(raw(index)))))
        }
    }

    pub(super) unsafe fn incoming_blocks(&self, value: LLVMValueRef) -> Vec<usize> {
        // SAFETY: see `Reader`.
        unsafe {
            let count = if LLVMIsAPHINode(value).is_null() {
                0
            } else {
                LLVMCountIncoming(value)
            };
            (0..count)
                .map(|index| self.blocks[&LLVMGetIncomingBlock(value, index)])
                .collect()
        }
    }

    pub(super) unsafe fn held_bytes(&self, value: LLVMValueRef) -> Option<u64> {
        // SAFETY: see `Reader`.
        unsafe {
            if !LLVMIsAAllocaInst(value).is_null() {
                let each = LLVMABISizeOfType(self.layout, LLVMGetAllocatedType(value));
                return each.checked_mul(integer(LLVMGetOperand(value, 0))? as u64);
            }
            let is_variable = !LLVMIsAGlobalVariable(value).is_null()
                && LLVMIsGlobalConstant(value) == 0
                && LLVMIsDeclaration(value) == 0;
            is_variable.then(|| LLVMABISizeOfType(self.layout, LLVMGlobalGetValueType(value)))
        }
    }
}
