//! As much of an LLVM module as the verifier needs, as plain data.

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
}

#[derive(Default)]
pub enum Kind {
    #[default]
    Other,
    /// Null, undefined, or in read-only memory.
    Constant,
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

    pub fn trusts(&self, krate: &str) -> bool {
        self.policy
            .lines()
            .any(|line| line.strip_prefix("trusted=") == Some(krate))
    }
}

impl Function {
    pub fn instructions(&self) -> impl Iterator<Item = Id> {
        self.blocks
            .iter()
            .flat_map(|block| block.instructions.iter().copied())
    }
}
