//! Copies a module out of LLVM. All use of its C interface is here and in the submodules.

mod arithmetic;
mod positions;

use std::collections::HashMap;
use std::ffi::{CStr, c_char};
use std::{iter, ptr, slice};

use llvm_sys::core::*;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMIntPredicate, LLVMLinkage, LLVMOpcode};
use llvm_sys::{LLVMTypeKind, LLVMValueKind};
use stockade_abi::{attribute, symbol};

use crate::ir::{Block, Call, Function, Id, Kind, Module, Value};

/// The address space that stands for the segment on x86.
const GS: u32 = 256;

/// Reads bitcode, or IR as text.
pub fn parse(bytes: &[u8]) -> Result<Module, String> {
    // SAFETY: the buffer is a copy of `bytes`. The reader gets a module that parsed, and what it
    // returns holds no pointer into the context, which is disposed of last.
    unsafe {
        let context = LLVMContextCreate();
        let (start, name) = (bytes.as_ptr().cast(), c"module".as_ptr());
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), name);
        let (mut module, mut problem) = (ptr::null_mut(), ptr::null_mut());
        let result = if LLVMParseIRInContext2(context, buffer, &mut module, &mut problem) == 0 {
            Ok(Reader::read(module))
        } else {
            let message = CStr::from_ptr(problem).to_string_lossy().into_owned();
            LLVMDisposeMessage(problem);
            Err(message)
        };
        LLVMDisposeMemoryBuffer(buffer);
        LLVMContextDispose(context);
        result
    }
}

/// Every LLVM handle that a method takes must belong to the module being read, which outlives the
/// reader. Each method asks a value for its kind before it uses an accessor of that kind.
struct Reader {
    layout: LLVMTargetDataRef,
    numbers: HashMap<LLVMValueRef, Id>,
    numbered: Vec<LLVMValueRef>,
    functions: HashMap<LLVMValueRef, usize>,
    /// Each block's number in its function.
    blocks: HashMap<LLVMBasicBlockRef, usize>,
    subprograms: HashMap<LLVMMetadataRef, usize>,
}

/// Walks one of LLVM's linked lists.
unsafe fn list<T>(first: *mut T, next: unsafe extern "C" fn(*mut T) -> *mut T) -> Vec<*mut T> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    // SAFETY: `next` gets only items of the caller's list.
    iter::successors(present(first), |&item| present(unsafe { next(item) })).collect()
}

/// Copies a string whose length `get` stores through its argument.
unsafe fn text<N: Default + TryInto<usize>>(get: impl FnOnce(&mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    match length.try_into() {
        Ok(length @ 1..) => {
            // SAFETY: the caller's `get` returns that many readable bytes.
            String::from_utf8_lossy(unsafe { slice::from_raw_parts(start.cast(), length) }).into()
        }
        _ => String::new(),
    }
}

impl Reader {
    unsafe fn read(module: LLVMModuleRef) -> Module {
        // SAFETY: see `Reader`.
        unsafe {
            let all = list(LLVMGetFirstFunction(module), LLVMGetNextFunction);
            let mut reader = Reader {
                layout: LLVMGetModuleDataLayout(module),
                numbers: HashMap::new(),
                numbered: Vec::new(),
                functions: all.iter().copied().zip(0..).collect(),
                blocks: HashMap::new(),
                subprograms: positions::subprograms(module),
            };
            let functions = all
                .iter()
                .map(|&function| reader.function(function))
                .collect();
            let mut values = Vec::new();
            while let Some(&next) = reader.numbered.get(values.len()) {
                values.push(reader.value(next));
            }
            let stamp = LLVMGetNamedGlobal(module, concat!(symbol!(policy), "\0").as_ptr().cast());
            let stamp = if stamp.is_null() {
                stamp
            } else {
                LLVMGetInitializer(stamp)
            };
            let policy = match LLVMIsAConstantDataArray(stamp) {
                bytes if bytes.is_null() || LLVMIsConstantString(bytes) == 0 => String::new(),
                bytes => text(|length| LLVMGetAsString(bytes, length)),
            };
            Module {
                values,
                functions,
                policy,
            }
        }
    }

    unsafe fn number(&mut self, mut value: LLVMValueRef) -> Id {
        // SAFETY: see `Reader`.
        unsafe {
            while !LLVMIsAGlobalAlias(value).is_null() {
                value = LLVMAliasGetAliasee(value);
            }
        }
        *self.numbers.entry(value).or_insert_with(|| {
            self.numbered.push(value);
            self.numbered.len() - 1
        })
    }

    unsafe fn function(&mut self, function: LLVMValueRef) -> Function {
        // SAFETY: see `Reader`. Every block of a module that parsed has a terminator.
        unsafe {
            let all = list(LLVMGetFirstBasicBlock(function), LLVMGetNextBasicBlock);
            let numbers: HashMap<_, usize> = all.iter().copied().zip(0..).collect();
            self.blocks.extend(&numbers);
            let (mut blocks, mut edges) = (Vec::new(), Vec::new());
            for &block in &all {
                let end = LLVMGetBasicBlockTerminator(block);
                let successor = |index| numbers[&LLVMGetSuccessor(end, index)];
                edges
                    .extend((0..LLVMGetNumSuccessors(end)).map(|it| (blocks.len(), successor(it))));
                let is_choice = !LLVMIsABranchInst(end).is_null() && LLVMIsConditional(end) != 0;
                let branch =
                    is_choice.then(|| (self.number(LLVMGetCondition(end)), [0, 1].map(successor)));
                let body = list(LLVMGetFirstInstruction(block), LLVMGetNextInstruction);
                let instructions = body.into_iter().map(|it| self.number(it)).collect();
                blocks.push(Block {
                    instructions,
                    predecessors: Vec::new(),
                    branch,
                });
            }
            for (from, to) in edges {
                blocks[to].predecessors.push(from);
            }

            let is_local = matches!(
                LLVMGetLinkage(function),
                LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
            );
            let mut users = list(LLVMGetFirstUse(function), LLVMGetNextUse).into_iter();
            let is_only_called = users.all(|usage| {
                let user = LLVMGetUser(usage);
                !(LLVMIsACallInst(user).is_null() && LLVMIsAInvokeInst(user).is_null())
                    && (0..LLVMGetNumArgOperands(user))
                        .all(|it| LLVMGetOperand(user, it) != function)
            });
            let parameters = list(LLVMGetFirstParam(function), LLVMGetNextParam);
            Function {
                name: text(|length| LLVMGetValueName2(function, length)),
                is_root: !is_local || !is_only_called,
                parameters: parameters.into_iter().map(|it| self.number(it)).collect(),
                blocks,
            }
        }
    }

    unsafe fn value(&mut self, value: LLVMValueRef) -> Value {
        use LLVMValueKind::*;
        // SAFETY: see `Reader`.
        unsafe {
            let of = LLVMTypeOf(value);
            let kind = match LLVMGetValueKind(value) {
                LLVMInstructionValueKind => self.operation(value, LLVMGetInstructionOpcode(value)),
                LLVMConstantExprValueKind => self.operation(value, LLVMGetConstOpcode(value)),
                LLVMFunctionValueKind => Kind::Function(self.functions[&value]),
                LLVMGlobalVariableValueKind if LLVMIsGlobalConstant(value) == 0 => Kind::Variable,
                LLVMInlineAsmValueKind => {
                    Kind::Assembly(text(|length| LLVMGetInlineAsmAsmString(value, length)))
                }
                _ => match integer(value) {
                    Some(number) => Kind::Integer(number),
                    None if LLVMIsConstant(value) != 0 => Kind::Constant {
                        is_null: LLVMIsNull(value) != 0,
                    },
                    None => Kind::Other,
                },
            };
            let is_sized = LLVMTypeIsSized(of) != 0;
            let is_struct = is_sized && LLVMGetTypeKind(of) == LLVMTypeKind::LLVMStructTypeKind;
            let fields = 0..if is_struct {
                LLVMCountStructElementTypes(of)
            } else {
                0
            };
            let is_placed = matches!(kind, Kind::Store { .. } | Kind::Call(_));
            Value {
                size: if is_sized {
                    LLVMStoreSizeOfType(self.layout, of)
                } else {
                    0
                },
                fields: fields
                    .map(|it| LLVMOffsetOfElement(self.layout, of, it) as i64)
                    .collect(),
                is_number: is_number(value),
                position: if is_placed {
                    positions::position(value)
                } else {
                    None
                },
                frames: if is_placed {
                    self.frames(value)
                } else {
                    Vec::new()
                },
                parts: self.parts(value),
                logic: self.logic(value),
                chosen_by: (!LLVMIsASelectInst(value).is_null())
                    .then(|| self.number(LLVMGetOperand(value, 0))),
                from: self.incoming_blocks(value),
                is_gs_relative: LLVMGetTypeKind(of) == LLVMTypeKind::LLVMPointerTypeKind
                    && LLVMGetPointerAddressSpace(of) == GS,
                holds: self.held_bytes(value),
                name: if LLVMIsAGlobalVariable(value).is_null() {
                    String::new()
                } else {
                    text(|length| LLVMGetValueName2(value, length))
                },
                kind,
            }
        }
    }

    unsafe fn operation(&mut self, value: LLVMValueRef, opcode: LLVMOpcode) -> Kind {
        use LLVMOpcode::*;
        // SAFETY: see `Reader`. The opcode says which operands there are.
        unsafe {
            let count = LLVMGetNumOperands(value) as u32;
            let raw = |index| LLVMGetOperand(value, index);
            let field = || *LLVMGetIndices(value) as usize;
            let mut operand = |index| self.number(raw(index));
            match opcode {
                LLVMGetElementPtr => {
                    let (terms, bytes) = self.offset(value);
                    Kind::Offset {
                        base: terms[0].0,
                        bytes,
                        is_exact: terms.len() == 1,
                    }
                }
                LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast | LLVMFreeze => Kind::Cast(operand(0)),
                LLVMZExt => Kind::Widened(operand(0)),
                LLVMAdd | LLVMOr | LLVMXor => Kind::Arithmetic([0, 1].map(operand)),
                // A negative mask rounds an address or clears its tag.
                LLVMAnd if integer(raw(1)).is_some_and(i64::is_negative) => {
                    Kind::Arithmetic([0, 1].map(operand))
                }
                LLVMPHI => Kind::Merge((0..count).map(operand).collect()),
                LLVMSelect => Kind::Merge((1..count).map(operand).collect()),
                LLVMExtractValue if LLVMGetNumIndices(value) == 1 => Kind::Extract {
                    from: operand(0),
                    field: field(),
                },
                LLVMInsertValue if LLVMGetNumIndices(value) == 1 => Kind::Insert {
                    into: operand(0),
                    value: operand(1),
                    field: field(),
                },
                LLVMICmp if !LLVMIsAConstantPointerNull(raw(1)).is_null() => {
                    let test = |is_null| Kind::NullTest {
                        pointer: operand(0),
                        is_null,
                    };
                    let is_null = match LLVMGetICmpPredicate(value) {
                        LLVMIntPredicate::LLVMIntEQ => Some(true),
                        LLVMIntPredicate::LLVMIntNE => Some(false),
                        _ => None,
                    };
                    is_null.map_or(Kind::Other, test)
                }
                LLVMLoad => Kind::Load(operand(0)),
                LLVMStore => Kind::Store {
                    to: operand(1),
                    value: operand(0),
                },
                LLVMAtomicRMW | LLVMAtomicCmpXchg => Kind::Store {
                    to: operand(0),
                    value: operand(count - 1),
                },
                LLVMCall | LLVMInvoke | LLVMCallBr => Kind::Call(Call {
                    arguments: (0..LLVMGetNumArgOperands(value)).map(operand).collect(),
                    callee: self.number(LLVMGetCalledValue(value)),
                    foreign_caller: call_attribute(value, attribute!(caller)),
                }),
                LLVMRet if count == 1 => Kind::Return(operand(0)),
                _ => Kind::Other,
            }
        }
    }
}

unsafe fn integer(value: LLVMValueRef) -> Option<i64> {
    // SAFETY: as for `Reader`.
    unsafe {
        let of = LLVMTypeOf(value);
        let fits = !LLVMIsAConstantInt(value).is_null()
            && LLVMGetTypeKind(of) == LLVMTypeKind::LLVMIntegerTypeKind
            && LLVMGetIntTypeWidth(of) <= 64;
        fits.then(|| LLVMConstIntGetSExtValue(value))
    }
}

unsafe fn call_attribute(call: LLVMValueRef, name: &str) -> Option<String> {
    // SAFETY: as for `Reader`, and `call` is a call.
    unsafe {
        let (start, length) = (name.as_ptr().cast(), name.len() as u32);
        let found = LLVMGetCallSiteStringAttribute(call, LLVMAttributeFunctionIndex, start, length);
        (!found.is_null()).then(|| text(|length| LLVMGetStringAttributeValue(found, length)))
    }
}

/// rustc says `noundef` of a value of a numeric type, and never of bytes that it only moves.
unsafe fn is_number(value: LLVMValueRef) -> bool {
    use LLVMTypeKind::*;
    // SAFETY: as for `Reader`.
    unsafe {
        let of = LLVMTypeOf(value);
        match LLVMGetTypeKind(of) {
            LLVMPointerTypeKind | LLVMStructTypeKind | LLVMVoidTypeKind => false,
            LLVMIntegerTypeKind if LLVMGetIntTypeWidth(of) == 64 => {
                let has = |name: &str| {
                    let (start, length) = (name.as_ptr().cast(), name.len() as u32);
                    let kind = LLVMGetMDKindIDInContext(LLVMGetTypeContext(of), start, length);
                    !LLVMGetMetadata(value, kind).is_null()
                };
                !LLVMIsAArgument(value).is_null()
                    || !LLVMIsALoadInst(value).is_null()
                        && (has("noundef") || has("range") || LLVMIsAtomic(value) != 0)
            }
            _ => true,
        }
    }
}
