//! Judges the final IR, which has no marks any more.
//!
//! A write keeps its source position through the optimiser. The marked module says which positions
//! belong to untrusted writes and gated calls alone, and each instruction that has one of those in
//! the final module must be confined there.

mod guards;
mod limits;
mod paths;
mod sum;

use std::collections::{HashMap, HashSet};

use stockade_abi::{marker, symbol};

use crate::Verdict;
use crate::effects::{self, Extent};
use crate::ir::{Frame, Id, Module};
use paths::{Proof, Prover};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Act {
    Write,
    Free,
    ForeignCall,
}

/// A function of the marked module, and the lines and columns of the frames inlined in it.
type Position = (Act, usize, Vec<(u32, u32)>);

#[derive(Default)]
pub struct Duties {
    /// For each position in the marked module, whether all that is done there needs confining.
    positions: HashMap<Position, bool>,
    gated_functions: HashSet<String>,
}

fn position(act: Act, frames: &[Frame]) -> Option<Position> {
    // Line 0 is shared by whatever the optimiser has merged.
    let places = frames
        .iter()
        .map(|it| (it.line > 0).then_some((it.line, it.column)));
    Some((
        act,
        frames.last()?.function?,
        places.collect::<Option<_>>()?,
    ))
}

impl Act {
    pub fn of(extent: Extent) -> Act {
        match extent {
            Extent::Block => Act::Free,
            _ => Act::Write,
        }
    }
}

impl Duties {
    pub fn note(&mut self, act: Act, frames: &[Frame], needs_confining: bool) {
        if let Some(position) = position(act, frames) {
            *self.positions.entry(position).or_insert(true) &= needs_confining;
        }
    }

    pub fn note_callee(&mut self, name: &str) {
        // LLVM numbers the stubs that share a target.
        let target = name
            .strip_prefix(marker!(gate_prefix))
            .and_then(|it| it.split('.').next());
        self.gated_functions.extend(target.map(String::from));
    }

    /// More frames may surround a position now. A free may also have had its callee inlined.
    fn include(&self, act: Act, frames: &[Frame]) -> bool {
        let starts = if act == Act::Free { frames.len() } else { 1 };
        let mut parts =
            (0..starts).flat_map(|start| (start..frames.len()).rev().map(move |end| start..=end));
        let known = parts.find_map(|part| self.positions.get(&position(act, &frames[part])?));
        known == Some(&true)
    }
}

pub fn judge(module: &Module, duties: &Duties, verdict: &mut Verdict) {
    for function in &module.functions {
        let prover = Prover::new(module, function);
        for (block, body) in function.blocks.iter().enumerate() {
            for (index, &id) in body.instructions.iter().enumerate() {
                let frames = &module.values[id].frames;
                let mut object = |what: &str| {
                    let text = module.describe(function, id, &format!("in the final IR, {what}"));
                    verdict.objections.insert(text);
                };
                if let Some(name) = declared_callee(module, id)
                    && duties.gated_functions.contains(name)
                    && duties.include(Act::ForeignCall, frames)
                {
                    object(&format!("`{name}` is called without a gate"));
                }
                let Some(write) = effects::write_of(module, id) else {
                    continue;
                };
                if !duties.include(Act::of(write.extent), frames) {
                    continue;
                }
                match prover.prove(block, index, &write) {
                    Proof::Exact => verdict.final_writes += 1,
                    Proof::Loose => verdict
                        .leave_undecided("whether a check in the final IR reaches far enough"),
                    Proof::None => {
                        object("no check covers a write or free through an untrusted pointer")
                    }
                }
            }
        }
    }
}

/// The callee of a direct call that leaves the program.
fn declared_callee(module: &Module, id: Id) -> Option<&str> {
    let callee = &module.functions[module.callee(module.call(id)?)?];
    let is_ours = ["llvm.", symbol!(prefix), marker!(prefix)]
        .iter()
        .any(|it| callee.name.starts_with(it));
    (callee.blocks.is_empty() && !is_ours).then_some(&callee.name)
}
