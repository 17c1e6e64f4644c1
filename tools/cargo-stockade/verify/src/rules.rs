//! How untrusted pointers move within one function.
//!
//! Every rule describes a flow that the IR spells out. Where it would take an alias analysis to
//! see one, there is no rule, so what the verifier calls untrusted can really be so.

use std::collections::HashMap;

use stockade_abi::marker;
use stockade_abi::marks::Mark;

use crate::ir::{Call, Function, Id, Kind, Module};

pub const WORD: i64 = 8;

/// A value, or one field of a struct value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub value: Id,
    pub field: usize,
}

/// A node plus a number of bytes. All elements of an array count as its first.
#[derive(Clone, Copy)]
pub struct Pointer {
    pub node: Node,
    pub offset: i64,
}

/// What follows when something is known of the pointer that the rule is attached to.
#[derive(Clone, Copy)]
pub enum Rule {
    /// The node is the same pointer.
    Copy(Node),
    /// The node is computed from it, and may point anywhere.
    Derive(Node),
    /// The node is loaded through it.
    Load(Node),
    /// It is stored there, or was loaded from there.
    Inside {
        container: Pointer,
        was_loaded: bool,
    },
    /// This many bytes are copied from it.
    Move(Pointer, i64),
    /// It is that argument of that call.
    Pass { call: Id, index: usize },
    /// It is that field of the result.
    Return(usize),
}

#[derive(Default)]
pub struct Rules {
    /// Each with the offset of its pointer from the node.
    pub by_node: HashMap<Node, Vec<(i64, Rule)>>,
    /// The pointers that rustc marked.
    pub marked: Vec<Node>,
    pub marked_suspect: Vec<Node>,
    /// Each mark on contents, with one place that it covers.
    pub marked_contents: Vec<(Id, Pointer)>,
    /// Calls of functions that have a body.
    pub calls: Vec<(Id, usize)>,
}

pub fn pointer(module: &Module, mut value: Id) -> Pointer {
    let mut offset = 0_i64;
    // Only in unreachable code can a chain be endless.
    for _ in 0..module.values.len() {
        match module.kind(value) {
            Kind::Offset { base, bytes, .. } => {
                (value, offset) = (*base, offset.wrapping_add(*bytes))
            }
            Kind::Cast(same) => value = *same,
            Kind::Extract { from, field } => {
                return Pointer {
                    node: Node {
                        value: *from,
                        field: *field,
                    },
                    offset,
                };
            }
            Kind::Call(call) if module.callee_name(call).starts_with("llvm.threadlocal.") => {
                value = call.arguments[0];
            }
            _ => break,
        }
    }
    Pointer {
        node: Node { value, field: 0 },
        offset,
    }
}

/// The operation, if `name` is an entry point of Rust's global allocator, which is trusted.
pub fn allocator_entry(name: &str) -> Option<&str> {
    let operation = name.rsplit_once("__rust_")?.1;
    ["alloc", "alloc_zeroed", "realloc", "dealloc"]
        .contains(&operation)
        .then_some(operation)
}

impl Pointer {
    pub fn plus(self, bytes: i64) -> Pointer {
        Pointer {
            offset: self.offset.wrapping_add(bytes),
            ..self
        }
    }
}

struct Builder<'a> {
    module: &'a Module,
    rules: Rules,
}

impl Rules {
    pub fn of(module: &Module, function: &Function) -> Rules {
        let mut builder = Builder {
            module,
            rules: Rules::default(),
        };
        function
            .instructions()
            .for_each(|id| builder.instruction(id));
        builder.rules
    }
}

impl Builder<'_> {
    fn add(&mut self, on: Pointer, rule: Rule) {
        self.rules
            .by_node
            .entry(on.node)
            .or_default()
            .push((on.offset, rule));
    }

    /// Each field of `value`, with its offset in the value.
    fn fields(&self, value: Id) -> Vec<(Pointer, i64)> {
        match &self.module.values[value].fields[..] {
            [] => vec![(pointer(self.module, value), 0)],
            offsets => (offsets.iter().enumerate())
                .map(|(field, &at)| {
                    (
                        Pointer {
                            node: Node { value, field },
                            offset: 0,
                        },
                        at,
                    )
                })
                .collect(),
        }
    }

    fn copy(&mut self, from: Id, value: Id) {
        for (field, (source, _)) in self.fields(from).into_iter().enumerate() {
            // A pointer that a loop advances stays in the same array.
            if source.node.value != value {
                self.add(source, Rule::Copy(Node { value, field }));
            }
        }
    }

    fn instruction(&mut self, id: Id) {
        let module = self.module;
        let whole = Node {
            value: id,
            field: 0,
        };
        match module.kind(id) {
            Kind::Arithmetic(operands) => {
                operands
                    .iter()
                    .for_each(|&it| self.add(pointer(module, it), Rule::Derive(whole)));
            }
            Kind::Merge(incoming) => incoming.iter().for_each(|&from| self.copy(from, id)),
            &Kind::Insert { into, value, field } if !module.values[id].fields.is_empty() => {
                for (kept, _) in self
                    .fields(into)
                    .into_iter()
                    .filter(|it| it.0.node.field != field)
                {
                    self.add(
                        kept,
                        Rule::Copy(Node {
                            value: id,
                            ..kept.node
                        }),
                    );
                }
                self.add(
                    pointer(module, value),
                    Rule::Copy(Node { value: id, field }),
                );
            }
            &Kind::Load(from) => {
                for (loaded, at) in self.fields(id) {
                    let container = pointer(module, from).plus(at);
                    self.add(container, Rule::Load(loaded.node));
                    self.add(
                        loaded,
                        Rule::Inside {
                            container,
                            was_loaded: true,
                        },
                    );
                }
            }
            &Kind::Store { to, value } if !module.values[value].is_number => {
                for (stored, at) in self.fields(value) {
                    let container = pointer(module, to).plus(at);
                    self.add(
                        stored,
                        Rule::Inside {
                            container,
                            was_loaded: false,
                        },
                    );
                }
            }
            &Kind::Return(value) => {
                for (field, (returned, _)) in self.fields(value).into_iter().enumerate() {
                    self.add(returned, Rule::Return(field));
                }
            }
            Kind::Call(call) => self.call(whole, call),
            _ => {}
        }
    }

    fn call(&mut self, result: Node, call: &Call) {
        let module = self.module;
        let Some(callee) = module.callee(call) else {
            return;
        };
        let name = module.callee_name(call);
        let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        let argument = |index: usize| pointer(module, call.arguments[index]);
        let mark = Mark::of(name);
        if mark == Some(Mark::Untrusted) {
            self.rules.marked.push(result);
            self.add(argument(0), Rule::Copy(result));
        } else if mark == Some(Mark::Suspect) {
            self.rules.marked_suspect.push(result);
            self.add(argument(0), Rule::Copy(result));
        } else if mark == Some(Mark::Contents) {
            let offsets = call.arguments[1..]
                .iter()
                .step_by(2)
                .filter_map(|&it| module.integer(it));
            self.rules
                .marked_contents
                .extend(offsets.map(|at| (result.value, argument(0).plus(at))));
        } else if matches!(
            mark,
            Some(Mark::Address | Mark::FromAddress | Mark::Indexed)
        ) || name == marker!(redirect)
            || allocator_entry(name) == Some("realloc")
        {
            self.add(argument(0), Rule::Copy(result));
        } else if matches!(mark, Some(Mark::Saved | Mark::Shared)) || is(&["llvm.ptrmask."]) {
            // Variables of a coroutine share offsets, so what they hold is not followed.
            self.add(argument(0), Rule::Derive(result));
        } else if is(&["llvm.memcpy.", "llvm.memmove."]) {
            let length = module.integer(call.arguments[2]).unwrap_or(WORD);
            self.add(argument(1), Rule::Move(argument(0), length));
        } else if !module.functions[callee].blocks.is_empty() && allocator_entry(name).is_none() {
            self.rules.calls.push((result.value, callee));
            for index in 0..call
                .arguments
                .len()
                .min(module.functions[callee].parameters.len())
            {
                self.add(
                    argument(index),
                    Rule::Pass {
                        call: result.value,
                        index,
                    },
                );
            }
        }
    }
}
