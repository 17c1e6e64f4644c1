//! Follows untrusted or suspect pointers from their marks through the whole module.
//!
//! A function is analysed once for its own marks, and once for each fact that a caller brings.
//! What comes out returns only to the callers that brought that fact, so a function that serves
//! both kinds of pointer does not confuse them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::iter;

use crate::constants::constant_parameters;
use crate::ir::{Id, Kind, Module};
use crate::rules::{Node, Pointer, Rule, Rules, WORD, pointer};

/// These bound the paths, which a loop or a linked structure would make endless.
const MOST_LOADS: usize = 3;
const FARTHEST: i64 = 2048;
/// Facts come nearest to their marks first. A large async program has too many to follow all.
const MOST_FACTS: usize = 300_000;

/// What is known against the pointers that a flow follows.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    Untrusted,
    /// These include the untrusted ones, and whatever is loaded through any of them.
    Suspect,
}

/// The offsets at which to load, one after another, to get from a node to a doubted pointer.
/// It is empty if the node is one itself.
type Path = Vec<i64>;

#[derive(Clone)]
struct Fact {
    context: usize,
    node: Node,
    path: Path,
    source: Source,
}

#[derive(Clone, Copy)]
enum Source {
    Mark(Id),
    Fact(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Port {
    Parameter(usize),
    Result(usize),
}

#[derive(Default)]
struct Context {
    function: usize,
    known: HashSet<(Node, Path)>,
    exits: BTreeSet<(Port, Path)>,
    /// Each is a context and a call in it, with the fact that it brought.
    callers: BTreeMap<(usize, Id), Option<Source>>,
}

pub struct Flow<'a> {
    module: &'a Module,
    doubt: Doubt,
    rules: Vec<Rules>,
    constant_parameters: HashSet<Id>,
    /// The first ones are those of each function's own marks.
    contexts: Vec<Context>,
    entered: HashMap<(usize, usize, Path), usize>,
    /// For each static, the functions that name it.
    users: HashMap<Node, Vec<usize>>,
    statics: HashSet<(Node, Path)>,
    facts: Vec<Fact>,
    /// The first fact that put each node in doubt, in any context.
    doubted: HashMap<Node, usize>,
}

/// `path`, as seen from a pointer that is `bytes` further on.
fn moved(path: &[i64], bytes: i64) -> Path {
    let mut path = path.to_vec();
    if let Some(first) = path.first_mut() {
        *first = first.wrapping_sub(bytes);
    }
    path
}

impl<'a> Flow<'a> {
    pub fn solve(module: &'a Module, live: &[usize], doubt: Doubt) -> Flow<'a> {
        let functions = 0..module.functions.len();
        let mut flow = Flow {
            module,
            doubt,
            rules: module
                .functions
                .iter()
                .map(|function| Rules::of(module, function))
                .collect(),
            constant_parameters: constant_parameters(module, live),
            contexts: functions
                .map(|function| Context {
                    function,
                    ..Context::default()
                })
                .collect(),
            entered: HashMap::new(),
            users: HashMap::new(),
            statics: HashSet::new(),
            facts: Vec::new(),
            doubted: HashMap::new(),
        };
        live.iter().for_each(|&function| flow.connect(function));
        for &function in live {
            let mut marked = flow.rules[function].marked.clone();
            if doubt == Doubt::Suspect {
                marked.extend(&flow.rules[function].marked_suspect);
            }
            for node in marked {
                flow.learn(function, node, Path::new(), Source::Mark(node.value));
            }
            for (mark, place) in flow.rules[function].marked_contents.clone() {
                flow.learn_inside(function, place, &[], Source::Mark(mark));
            }
        }
        let mut next = 0;
        while next < flow.facts.len() && !flow.is_cut_short() {
            flow.spread(next);
            next += 1;
        }
        flow
    }

    pub fn is_cut_short(&self) -> bool {
        self.facts.len() > MOST_FACTS
    }

    pub fn doubts(&self, node: Node) -> bool {
        self.doubted.contains_key(&node)
    }

    /// A mark that puts `node` in doubt, and the functions on the way from it.
    pub fn route(&self, node: Node) -> Option<(Id, Vec<usize>)> {
        let earlier = |fact: &&Fact| match fact.source {
            Source::Fact(number) => Some(&self.facts[number]),
            Source::Mark(_) => None,
        };
        let last = &self.facts[*self.doubted.get(&node)?];
        let chain: Vec<&Fact> = iter::successors(Some(last), earlier).collect();
        let Source::Mark(mark) = chain.last()?.source else {
            return None;
        };
        let functions = chain
            .iter()
            .rev()
            .map(|fact| self.contexts[fact.context].function);
        let mut functions: Vec<usize> = functions.collect();
        functions.dedup();
        Some((mark, functions))
    }

    fn connect(&mut self, function: usize) {
        for &(call, callee) in &self.rules[function].calls {
            self.contexts[callee].callers.insert((function, call), None);
        }
        for &node in self.rules[function].by_node.keys() {
            if let Kind::Variable = self.module.kind(node.value) {
                self.users.entry(node).or_default().push(function);
            }
        }
    }

    fn learn(&mut self, context: usize, node: Node, path: Path, source: Source) {
        let value = &self.module.values[node.value];
        let is_near = path.len() <= MOST_LOADS && path.iter().all(|at| (0..FARTHEST).contains(at));
        if !is_near || value.is_number || self.constant_parameters.contains(&node.value) {
            return;
        }
        let contexts = match value.kind {
            Kind::Constant { .. } | Kind::Integer(_) | Kind::Function(_) => Vec::new(),
            Kind::Variable if self.statics.insert((node, path.clone())) => {
                self.users.get(&node).cloned().unwrap_or_default()
            }
            Kind::Variable => Vec::new(),
            _ => vec![context],
        };
        for context in contexts {
            if self.contexts[context].known.insert((node, path.clone())) {
                if path.is_empty() {
                    self.doubted.entry(node).or_insert(self.facts.len());
                }
                self.facts.push(Fact {
                    context,
                    node,
                    path: path.clone(),
                    source,
                });
            }
        }
    }

    fn learn_inside(&mut self, context: usize, container: Pointer, path: &[i64], source: Source) {
        // Suspect pointers reach code that no run can, where a container may be no object at all.
        if self.doubt == Doubt::Suspect && self.module.object_size(container.node.value).is_none() {
            return;
        }
        self.learn(
            context,
            container.node,
            [&[container.offset], path].concat(),
            source,
        );
    }

    fn spread(&mut self, number: usize) {
        let Fact {
            context,
            node,
            path,
            ..
        } = self.facts[number].clone();
        let (function, source) = (self.contexts[context].function, Source::Fact(number));
        let mut parameters = self.module.functions[function].parameters.iter();
        if let Some(index) = parameters.position(|&it| it == node.value && !path.is_empty()) {
            self.exit(context, Port::Parameter(index), &path, source);
        }
        for (offset, rule) in self.rules[function]
            .by_node
            .get(&node)
            .cloned()
            .unwrap_or_default()
        {
            match (rule, &moved(&path, offset)[..]) {
                (Rule::Copy(to), path) | (Rule::Derive(to), path @ []) => {
                    self.learn(context, to, path.to_vec(), source);
                }
                (Rule::Load(to), []) if self.doubt == Doubt::Suspect => {
                    self.learn(context, to, Path::new(), source);
                }
                (Rule::Load(to), [0, rest @ ..]) => self.learn(context, to, rest.to_vec(), source),
                (
                    Rule::Inside {
                        was_loaded: true, ..
                    },
                    [],
                ) => {}
                (Rule::Inside { container, .. }, path) => {
                    self.learn_inside(context, container, path, source);
                }
                (Rule::Move(to, length), &[at @ 0..FARTHEST, ref rest @ ..])
                    if at + WORD <= length =>
                {
                    self.learn_inside(context, to.plus(at), rest, source);
                }
                (Rule::Pass { call, index }, path) => {
                    self.enter(context, call, index, path, source)
                }
                (Rule::Return(field), path) => {
                    self.exit(context, Port::Result(field), path, source)
                }
                _ => {}
            }
        }
    }

    fn enter(&mut self, caller: usize, call: Id, index: usize, path: &[i64], source: Source) {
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
            self.learn(context, Node { value, field: 0 }, path.to_vec(), source);
        }
        if self.contexts[context]
            .callers
            .insert((caller, call), Some(source))
            .is_none()
        {
            for (port, path) in self.contexts[context].exits.clone() {
                self.resume(caller, call, port, &path, source);
            }
        }
    }

    fn exit(&mut self, context: usize, port: Port, path: &[i64], source: Source) {
        if self.contexts[context].exits.insert((port, path.to_vec())) {
            for ((caller, call), brought) in self.contexts[context].callers.clone() {
                self.resume(caller, call, port, path, brought.unwrap_or(source));
            }
        }
    }

    fn resume(&mut self, caller: usize, call: Id, port: Port, path: &[i64], source: Source) {
        match port {
            Port::Result(field) => {
                self.learn(caller, Node { value: call, field }, path.to_vec(), source)
            }
            Port::Parameter(index) => {
                if let Some(&passed) = self
                    .module
                    .call(call)
                    .and_then(|it| it.arguments.get(index))
                {
                    let Pointer { node, offset } = pointer(self.module, passed);
                    self.learn(caller, node, moved(path, offset.wrapping_neg()), source);
                }
            }
        }
    }
}
