//! Follows untrusted pointers from their marks through the whole module.
//!
//! A function is analysed once for its own marks, and once for each fact that a caller brings.
//! What comes out returns only to the callers that brought that fact, so a function that serves
//! both kinds of pointer does not confuse them.

use std::collections::{HashMap, HashSet};

use crate::ir::{Id, Kind, Module};
use crate::rules::{Node, Pointer, Rule, Rules, WORD, pointer};

/// These bound the paths, which a loop or a linked structure would make endless.
const MOST_LOADS: usize = 3;
const FARTHEST: i64 = 2048;

/// The offsets at which to load, one after another, to get from a node to an untrusted pointer.
/// It is empty if the node is one itself.
type Path = Vec<i64>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Port {
    Parameter(usize),
    Result(usize),
}

#[derive(Default)]
struct Context {
    function: usize,
    facts: HashSet<(Node, Path)>,
    exits: HashSet<(Port, Path)>,
    /// Each is a context and a call in it.
    callers: HashSet<(usize, Id)>,
}

struct Flow<'a> {
    module: &'a Module,
    rules: Vec<Rules>,
    /// The first ones are those of each function's own marks.
    contexts: Vec<Context>,
    entered: HashMap<(usize, usize, Path), usize>,
    /// For each static, the functions that name it.
    users: HashMap<Node, Vec<usize>>,
    statics: HashSet<(Node, Path)>,
    pending: Vec<(usize, Node, Path)>,
}

/// The nodes that are untrusted in some context.
pub fn untrusted(module: &Module, live: &[usize]) -> HashSet<Node> {
    let rules = module
        .functions
        .iter()
        .map(|function| Rules::of(module, function))
        .collect();
    let contexts = (0..module.functions.len()).map(|function| Context {
        function,
        ..Context::default()
    });
    let mut flow = Flow {
        module,
        rules,
        contexts: contexts.collect(),
        entered: HashMap::new(),
        users: HashMap::new(),
        statics: HashSet::new(),
        pending: Vec::new(),
    };
    live.iter().for_each(|&function| flow.connect(function));
    for &function in live {
        for node in flow.rules[function].marked.clone() {
            flow.learn(function, node, Path::new());
        }
        for place in flow.rules[function].marked_contents.clone() {
            flow.learn_inside(function, place, &[]);
        }
    }
    while let Some((context, node, path)) = flow.pending.pop() {
        flow.spread(context, node, &path);
    }
    let facts = flow.contexts.into_iter().flat_map(|context| context.facts);
    facts
        .filter(|(_, path)| path.is_empty())
        .map(|(node, _)| node)
        .collect()
}

/// `path`, as seen from a pointer that is `bytes` further on.
fn moved(path: &[i64], bytes: i64) -> Path {
    let mut path = path.to_vec();
    if let Some(first) = path.first_mut() {
        *first = first.wrapping_sub(bytes);
    }
    path
}

impl Flow<'_> {
    fn connect(&mut self, function: usize) {
        for &(call, callee) in &self.rules[function].calls {
            self.contexts[callee].callers.insert((function, call));
        }
        for &node in self.rules[function].by_node.keys() {
            if let Kind::Variable = self.module.kind(node.value) {
                self.users.entry(node).or_default().push(function);
            }
        }
    }

    fn learn(&mut self, context: usize, node: Node, path: Path) {
        let value = &self.module.values[node.value];
        let is_near = path.len() <= MOST_LOADS && path.iter().all(|at| (0..FARTHEST).contains(at));
        if !is_near || value.is_number {
            return;
        }
        let contexts = match value.kind {
            Kind::Constant | Kind::Integer(_) | Kind::Function(_) => Vec::new(),
            Kind::Variable if self.statics.insert((node, path.clone())) => {
                self.users.get(&node).cloned().unwrap_or_default()
            }
            Kind::Variable => Vec::new(),
            _ => vec![context],
        };
        for context in contexts {
            if self.contexts[context].facts.insert((node, path.clone())) {
                self.pending.push((context, node, path.clone()));
            }
        }
    }

    fn learn_inside(&mut self, context: usize, container: Pointer, path: &[i64]) {
        self.learn(
            context,
            container.node,
            [&[container.offset], path].concat(),
        );
    }

    fn spread(&mut self, context: usize, node: Node, path: &[i64]) {
        let function = self.contexts[context].function;
        let mut parameters = self.module.functions[function].parameters.iter();
        if let Some(index) = parameters.position(|&it| it == node.value && !path.is_empty()) {
            self.exit(context, Port::Parameter(index), path.to_vec());
        }
        for (offset, rule) in self.rules[function]
            .by_node
            .get(&node)
            .cloned()
            .unwrap_or_default()
        {
            match (rule, &moved(path, offset)[..]) {
                (Rule::Copy(to), path) | (Rule::Derive(to), path @ []) => {
                    self.learn(context, to, path.to_vec());
                }
                (Rule::Load(to), [0, rest @ ..]) => self.learn(context, to, rest.to_vec()),
                (
                    Rule::Inside {
                        was_loaded: true, ..
                    },
                    [],
                ) => {}
                (Rule::Inside { container, .. }, path) => {
                    self.learn_inside(context, container, path)
                }
                (Rule::Move(to, length), &[at @ 0..FARTHEST, ref rest @ ..])
                    if at + WORD <= length =>
                {
                    self.learn_inside(context, to.plus(at), rest);
                }
                (Rule::Pass { call, index }, path) => self.enter(context, call, index, path),
                (Rule::Return(field), path) => {
                    self.exit(context, Port::Result(field), path.to_vec())
                }
                _ => {}
            }
        }
    }

    fn enter(&mut self, caller: usize, call: Id, index: usize, path: &[i64]) {
        let callee = self
            .module
            .call(call)
            .and_then(|call| self.module.callee(call));
        let function = callee.expect("only a direct call has such a rule");
        let fresh = self.contexts.len();
        let context = *self
            .entered
            .entry((function, index, path.to_vec()))
            .or_insert(fresh);
        if context == fresh {
            self.contexts.push(Context {
                function,
                ..Context::default()
            });
            let value = self.module.functions[function].parameters[index];
            self.learn(context, Node { value, field: 0 }, path.to_vec());
        }
        if self.contexts[context].callers.insert((caller, call)) {
            for (port, path) in self.contexts[context].exits.clone() {
                self.resume(caller, call, &port, &path);
            }
        }
    }

    fn exit(&mut self, context: usize, port: Port, path: Path) {
        if self.contexts[context]
            .exits
            .insert((port.clone(), path.clone()))
        {
            for (caller, call) in self.contexts[context].callers.clone() {
                self.resume(caller, call, &port, &path);
            }
        }
    }

    fn resume(&mut self, caller: usize, call: Id, port: &Port, path: &[i64]) {
        match *port {
            Port::Result(field) => self.learn(caller, Node { value: call, field }, path.to_vec()),
            Port::Parameter(index) => {
                if let Some(&passed) = self
                    .module
                    .call(call)
                    .and_then(|it| it.arguments.get(index))
                {
                    let Pointer { node, offset } = pointer(self.module, passed);
                    self.learn(caller, node, moved(path, offset.wrapping_neg()));
                }
            }
        }
    }
}
