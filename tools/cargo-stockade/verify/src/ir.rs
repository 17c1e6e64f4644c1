//! As much of an LLVM module as the verifier needs, as plain data.

use stockade_abi::stamp::{Key, Stamp};
use stockade_abi::symbol;

/// The number of a value in [`Module::values`].
pub type Id = usize;

#[derive(Default)]
pub struct Module {
    pub values: Vec<Value>,
    pub functions: Vec<Function>,
    /// The text of the policy stamp.
    pub policy: String,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    /// The program may run it without a direct call.
    pub is_root: bool,
    pub parameters: Vec<Id>,
    /// Empty for a declaration. The first is the entry.
    pub blocks: Vec<Block>,
}

pub struct Block {
    pub instructions: Vec<Id>,
    pub predecessors: Vec<usize>,
    /// For a conditional branch: its condition, and where it goes if that is true and if false.
    pub branch: Option<(Id, [usize; 2])>,
}

#[derive(Default)]
pub struct Value {
    pub kind: Kind,
    /// The bytes of its type.
    pub size: u64,
    /// The offset of each field, if it is a struct.
    pub fields: Vec<i64>,
    /// rustc says that it is a number and not a pointer in transit.
    pub is_number: bool,
    /// For a write or a call, `FILE:LINE`.
    pub position: Option<String>,
    /// For those, the inlined frames from the innermost outwards.
    pub frames: Vec<Frame>,
    /// If it is a 64-bit sum: the values with their factors, and a constant.
    pub parts: Option<(Vec<(Id, i64)>, i64)>,
    pub logic: Option<(Logic, [Id; 2])>,
    /// For a select, its condition.
    pub chosen_by: Option<Id>,
    /// For a phi, the block that each value comes from.
    pub from: Vec<usize>,
    /// For a local or a static, its bytes.
    pub holds: Option<u64>,
    /// It is a pointer that counts from `%gs`.
    pub is_gs_relative: bool,
    /// For a global variable.
    pub name: String,
}

pub struct Frame {
    /// The function's place in the list that the marked module and the final one share.
    pub function: Option<usize>,
    pub line: u32,
    pub column: u32,
}

/// Comparisons are unsigned.
#[derive(Clone, Copy)]
pub enum Logic {
    And,
    Or,
    Below,
    AtMost,
    Equal,
    Unequal,
}

#[derive(Default)]
pub enum Kind {
    #[default]
    Other,
    /// Null, undefined, or in read-only memory.
    Constant {
        is_null: bool,
    },
    Integer(i64),
    Variable,
    Function(usize),
    Assembly(String),
    /// `base` plus `bytes`, plus something unknown unless it `is_exact`.
    Offset {
        base: Id,
        bytes: i64,
        is_exact: bool,
    },
    /// The same bits under another type.
    Cast(Id),
    Widened(Id),
    /// Integer arithmetic that may adjust an address.
    Arithmetic([Id; 2]),
    /// A phi or a select.
    Merge(Vec<Id>),
    Extract {
        from: Id,
        field: usize,
    },
    Insert {
        into: Id,
        value: Id,
        field: usize,
    },
    /// True if whether `pointer` is null equals `is_null`.
    NullTest {
        pointer: Id,
        is_null: bool,
    },
    Load(Id),
    /// A store or an atomic update.
    Store {
        to: Id,
        value: Id,
    },
    Call(Call),
    Return(Id),
}

pub struct Call {
    pub callee: Id,
    pub arguments: Vec<Id>,
    /// The crate that makes this direct call, if rustc marked the callee as foreign.
    pub foreign_caller: Option<String>,
}

impl Module {
    pub fn kind(&self, id: Id) -> &Kind {
        &self.values[id].kind
    }

    pub fn integer(&self, id: Id) -> Option<i64> {
        match *self.kind(id) {
            Kind::Integer(number) => Some(number),
            _ => None,
        }
    }

    /// What a phi gets on the way from this block.
    pub fn incoming(&self, phi: Id, block: usize) -> Option<Id> {
        let Kind::Merge(sides) = self.kind(phi) else {
            return None;
        };
        Some(sides[self.values[phi].from.iter().position(|&it| it == block)?])
    }

    pub fn call(&self, id: Id) -> Option<&Call> {
        match self.kind(id) {
            Kind::Call(call) => Some(call),
            _ => None,
        }
    }

    pub fn callee(&self, call: &Call) -> Option<usize> {
        match *self.kind(call.callee) {
            Kind::Function(number) => Some(number),
            _ => None,
        }
    }

    /// Empty for an indirect call.
    pub fn callee_name(&self, call: &Call) -> &str {
        self.callee(call)
            .map_or("", |number| &self.functions[number].name)
    }

    /// The functions that can run. Cloning leaves originals behind that nothing calls.
    pub fn live_functions(&self) -> Vec<usize> {
        let mut is_live: Vec<bool> = self.functions.iter().map(|it| it.is_root).collect();
        let mut live: Vec<usize> = (0..is_live.len()).filter(|&it| is_live[it]).collect();
        let mut next = 0;
        while let Some(&caller) = live.get(next) {
            next += 1;
            let calls = self.functions[caller]
                .instructions()
                .filter_map(|id| self.call(id));
            for callee in calls.filter_map(|call| self.callee(call)) {
                if !std::mem::replace(&mut is_live[callee], true) {
                    live.push(callee);
                }
            }
        }
        live
    }

    pub fn describe(&self, function: &Function, id: Id, what: &str) -> String {
        let function = rustc_demangle::demangle(&function.name);
        format!("{what}\n  --> {}, in {function:#}", self.position(id))
    }

    pub fn position(&self, id: Id) -> &str {
        let position = self.values[id].position.as_deref();
        position.unwrap_or("an unknown line")
    }

    pub fn region_size(&self) -> u64 {
        Stamp(&self.policy).division().region_size() as u64
    }

    pub fn is_region_base(&self, id: Id) -> bool {
        self.values[id].name == symbol!(region_base)
    }

    /// A thread-local's address stands for the variable.
    fn variable(&self, id: Id) -> &Value {
        match self.call(id) {
            Some(call) if self.callee_name(call).starts_with("llvm.threadlocal.") => {
                &self.values[call.arguments[0]]
            }
            _ => &self.values[id],
        }
    }

    /// The size of the local, static, thread-local or `errno` that starts at `id`.
    pub fn object_size(&self, id: Id) -> Option<u64> {
        match self.call(id) {
            Some(call) if self.callee_name(call) == "__errno_location" => Some(4),
            _ => self.variable(id).holds,
        }
    }

    /// Whether `id` is the mirror of a function's place on the stack, perhaps aligned.
    pub fn is_unsafe_frame(&self, id: Id) -> bool {
        const MIRRORS: [&str; 2] = [symbol!(stack_mirror), symbol!(stack_data_mirror)];
        let is_found = |id: Id| matches!(self.kind(id), Kind::Call(call) if self.callee_name(call) == symbol!(find_mirror));
        let is_in_mirror = |id: Id| {
            matches!(*self.kind(id), Kind::Offset { base, .. }
                if matches!(self.kind(base), &Kind::Load(from) if MIRRORS.contains(&&*self.variable(from).name)))
        };
        match self.kind(id) {
            Kind::Merge(incoming) => {
                matches!(incoming[..], [usual, other] if is_in_mirror(usual) && is_found(other))
            }
            Kind::Call(call) if self.callee_name(call).starts_with("llvm.ptrmask.") => {
                matches!(*self.kind(call.arguments[0]), Kind::Offset { base, is_exact: true, .. } if self.is_unsafe_frame(base))
            }
            _ => false,
        }
    }

    pub fn trusts(&self, krate: &str) -> bool {
        Stamp(&self.policy)
            .values(Key::Trusted)
            .any(|it| it == krate)
    }
}

impl Function {
    pub fn instructions(&self) -> impl Iterator<Item = Id> {
        self.blocks
            .iter()
            .flat_map(|block| block.instructions.iter().copied())
    }
}
