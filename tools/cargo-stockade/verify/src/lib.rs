//! Looks for a write or a call through an untrusted or suspect pointer that has no check, for
//! a foreign call that has no gate, and for a length or a promise that has no test.
//! It believes rustc's marks and none of the passes' annotations.
//! docs/cargo-stockade.md says what a clean result does and does not show.

mod bounds;
mod checks;
mod constants;
mod effects;
mod flow;
mod ir;
mod last;
mod read;
mod rules;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use stockade_abi::marks::Mark;
use stockade_abi::{marker, symbol};

use effects::Extent;
use flow::{Doubt, Flow};
use ir::{Call, Function, Id, Kind, Module};
use last::{Act, Duties};

#[derive(Default)]
pub struct Verdict {
    pub checked_writes: usize,
    pub gated_calls: usize,
    pub tested_bounds: usize,
    /// The untrusted writes that were found again in the final IR, and are confined there.
    pub final_writes: usize,
    /// What the verifier met and cannot judge, and how often.
    pub undecided: BTreeMap<String, usize>,
    pub objections: BTreeSet<String>,
}

impl Verdict {
    fn leave_undecided(&mut self, what: impl Into<String>) {
        *self.undecided.entry(what.into()).or_default() += 1;
    }
}

/// Takes a whole program as bitcode or text: with its marks, and as it is compiled in the end.
pub fn verify(marked: &[u8], last: Option<&[u8]>) -> Result<Verdict, String> {
    let module = &read::parse(marked)?;
    if module.policy.is_empty() {
        return Err("the module has no policy, so it is no isolated program".into());
    }
    let live = module.live_functions();
    let mut judge = Judge {
        module,
        untrusted: Flow::solve(module, &live, Doubt::Untrusted),
        suspect: Flow::solve(module, &live, Doubt::Suspect),
        verdict: Verdict::default(),
        duties: Duties::default(),
    };
    for function in live.iter().map(|&number| &module.functions[number]) {
        for (block, body) in function.blocks.iter().enumerate() {
            for (index, &id) in body.instructions.iter().enumerate() {
                judge.instruction(&Site {
                    function,
                    block,
                    index,
                    id,
                });
            }
        }
    }
    if judge.untrusted.is_cut_short() || judge.suspect.is_cut_short() {
        let what = "where pointers go far from their marks, in a program this large";
        judge.verdict.leave_undecided(what);
    }
    if let Some(bytes) = last {
        last::judge(&read::parse(bytes)?, &judge.duties, &mut judge.verdict);
    }
    Ok(judge.verdict)
}

struct Site<'a> {
    function: &'a Function,
    block: usize,
    index: usize,
    id: Id,
}

struct Judge<'a> {
    module: &'a Module,
    untrusted: Flow<'a>,
    suspect: Flow<'a>,
    verdict: Verdict,
    duties: Duties,
}

impl Judge<'_> {
    fn describe(&self, site: &Site<'_>, what: &str) -> String {
        self.module.describe(site.function, site.id, what)
    }

    fn object(&mut self, site: &Site<'_>, what: String) {
        self.verdict.objections.insert(self.describe(site, &what));
    }

    /// Says how `pointer` comes to be in doubt.
    fn route(&self, pointer: Id, doubt: Doubt) -> Option<String> {
        let flow = match doubt {
            Doubt::Untrusted => &self.untrusted,
            Doubt::Suspect => &self.suspect,
        };
        let (mark, functions) = flow.route(rules::pointer(self.module, pointer).node)?;
        let names = functions
            .iter()
            .map(|&it| rustc_demangle::demangle(&self.module.functions[it].name));
        let steps: String = names.map(|name| format!("\n      {name:#}")).collect();
        Some(format!(
            "\n   = it is marked at {} and comes through:{steps}",
            self.module.position(mark)
        ))
    }

    fn instruction(&mut self, site: &Site<'_>) {
        let module = self.module;
        let call = module.call(site.id);
        let write = effects::write_of(module, site.id);
        // Every pointer that an untrusted crate gives to libc is untrusted.
        let caller = call.and_then(|call| call.foreign_caller.as_ref());
        let is_untrusted_call = caller.is_some_and(|name| !module.trusts(name));
        let frames = &module.values[site.id].frames;
        if let Some(write) = &write {
            let is_real = !matches!(write.extent, Extent::Bytes(0))
                && !matches!(module.kind(write.to), Kind::Constant { .. });
            let node = rules::pointer(module, write.to).node;
            let is_untrusted = is_real && (is_untrusted_call || self.untrusted.doubts(node));
            self.duties
                .note(Act::of(write.extent), frames, is_untrusted);
            if is_untrusted {
                self.write(site, write, Doubt::Untrusted);
            } else if is_real && self.suspect.doubts(node) {
                self.write(site, write, Doubt::Suspect);
            }
        }
        if let Some(write) = write.as_ref().filter(|_| is_untrusted_call)
            && !matches!(module.kind(write.to), Kind::Constant { .. })
            && !bounds::tests_libc_write(module, site.function, write)
        {
            self.object(site, "no test covers the length of a write by libc".into());
        }
        if let Some(call) = call {
            match bounds::judge_mark(module, site.function, site.block, call) {
                Some(Ok(())) => self.verdict.tested_bounds += 1,
                Some(Err(what)) => self.object(site, format!("no test covers {what}")),
                None => {}
            }
            let name = module.callee_name(call);
            let is_gated = name.starts_with(marker!(gate_prefix));
            self.duties.note_callee(name);
            if is_gated || !(name.starts_with("llvm.") || name.starts_with(marker!(prefix))) {
                self.duties.note(Act::ForeignCall, frames, is_gated);
            }
            self.call(site, call, write.is_some());
        }
    }

    fn write(&mut self, site: &Site<'_>, write: &effects::Write, doubt: Doubt) {
        let callee = self
            .module
            .call(site.id)
            .map_or("", |call| self.module.callee_name(call));
        if !checks::is_checked(
            self.module,
            site.function,
            site.block,
            site.index,
            write,
            doubt,
        ) {
            let what = match write.extent {
                Extent::Block => "a free".into(),
                Extent::Bytes(bytes) if callee.is_empty() => format!("a {bytes}-byte write"),
                _ => format!("a write by `{callee}`"),
            };
            let kind = match doubt {
                Doubt::Untrusted => "an untrusted",
                Doubt::Suspect => "a suspect",
            };
            let text = self.describe(
                site,
                &format!("no check covers {what} through {kind} pointer"),
            );
            let route = self.route(write.to, doubt).unwrap_or_default();
            self.verdict.objections.insert(text + &route);
        } else if let Extent::Unknown = write.extent {
            self.verdict
                .leave_undecided(format!("the length of the check before `{callee}`"));
        } else {
            self.verdict.checked_writes += 1;
        }
    }

    fn call(&mut self, site: &Site<'_>, call: &Call, has_known_write: bool) {
        let module = self.module;
        let Some(callee) = module.callee(call).map(|number| &module.functions[number]) else {
            self.suspect_call(site, call);
            return self.indirect_call(site, call);
        };
        let name = &callee.name;
        if self.is_gate(callee) {
            self.verdict.gated_calls += 1;
            return;
        }
        let Some(caller) = &call.foreign_caller else {
            return;
        };
        if name.starts_with(marker!(gate_prefix)) {
            self.object(site, format!("the stub `{name}` does not enter the gate"));
        }
        if !callee.blocks.is_empty()
            || name.starts_with("llvm.")
            || name.starts_with(symbol!(prefix))
        {
            return;
        }
        if !effects::is_in_libc(name) {
            self.object(
                site,
                format!("the foreign function `{name}` is called without a gate"),
            );
        } else if !has_known_write && !module.trusts(caller) {
            self.verdict
                .leave_undecided(format!("what libc's `{name}` writes"));
        }
    }

    fn is_gate(&self, function: &Function) -> bool {
        let first = function
            .instructions()
            .next()
            .and_then(|id| self.module.call(id));
        first.is_some_and(|call| match self.module.kind(call.callee) {
            Kind::Assembly(text) => [
                concat!("jmp ", symbol!(gate)),
                concat!("jmp ", symbol!(lean_gate)),
            ]
            .iter()
            .any(|jump| text.trim_end().ends_with(jump)),
            _ => false,
        })
    }

    fn suspect_call(&mut self, site: &Site<'_>, call: &Call) {
        let before = &site.function.blocks[site.block].instructions[..site.index];
        if self
            .suspect
            .doubts(rules::pointer(self.module, call.callee).node)
            && !checks::is_target_checked(self.module, before, call.callee)
        {
            let text = self.describe(site, "no check covers a call through a suspect pointer");
            let route = self.route(call.callee, Doubt::Suspect).unwrap_or_default();
            self.verdict.objections.insert(text + &route);
        }
    }

    /// A marked callee needs no gate if it can only be Rust, which takes an alias analysis to show.
    fn indirect_call(&mut self, site: &Site<'_>, call: &Call) {
        let module = self.module;
        let mut seen = HashSet::new();
        let mut pending = vec![(call.callee, false)];
        let (mut is_marked, mut is_foreign) = (false, false);
        while let Some((value, behind_mark)) = pending.pop() {
            if !seen.insert((value, behind_mark)) {
                continue;
            }
            match module.kind(value) {
                Kind::Merge(incoming) => {
                    pending.extend(incoming.iter().map(|&it| (it, behind_mark)))
                }
                &Kind::Cast(same) => pending.push((same, behind_mark)),
                &Kind::Function(it) => {
                    is_foreign |= behind_mark && module.functions[it].blocks.is_empty()
                }
                Kind::Call(source) => {
                    let name = module.callee_name(source);
                    let marks = Mark::of(name) == Some(Mark::Foreign);
                    is_marked |= marks;
                    is_foreign |= behind_mark
                        && name
                            .trim_start_matches(marker!(gate_prefix))
                            .starts_with("dlsym");
                    if marks || matches!(Mark::of(name), Some(Mark::Untrusted | Mark::Suspect)) {
                        pending.push((source.arguments[0], behind_mark || marks));
                    }
                }
                _ => {}
            }
        }
        if is_foreign {
            self.object(
                site,
                "a pointer to foreign code is called without a gate".into(),
            );
        } else if is_marked {
            self.verdict
                .leave_undecided("whether an ungated C function pointer leads only to Rust");
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for objection in &self.objections {
            writeln!(f, "error: {objection}")?;
        }
        for (what, count) in &self.undecided {
            writeln!(f, "undecided: {what} ({count})")?;
        }
        writeln!(
            f,
            "writes checked: {} (in the final IR: {}), calls gated: {}, bounds tested: {}, undecided: {}, objections: {}",
            self.checked_writes,
            self.final_writes,
            self.gated_calls,
            self.tested_bounds,
            self.undecided.values().sum::<usize>(),
            self.objections.len()
        )
    }
}
