//! `report`: sums up the facts. docs/cargo-stockade.md describes these types as JSON.

mod html;
mod own;
mod picture;
mod table;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::Outcome;
use crate::build::{self, Build};
use crate::facts::{Cause, Facts, Kind, Moved, Place, crate_at, is_outside_std};
use crate::libraries::{Confinement, Index, Library};
use crate::stamp::Stamp;
use own::Class;

/// Goes up when a field is removed or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;
/// Exposes the objects for which no line is to blame.
const ANALYSIS: &str = "(analysis limits)";
/// A longer list is cut short, except in JSON.
const MOST_LISTED: usize = 10;
const OUT_OF_BUDGET: &str = "The analysis ran out of its budget and then stopped telling objects apart. \
    More may stay safe with a larger `analysis.budget` in stockade.toml.";

#[derive(Serialize)]
struct Report {
    format_version: u32,
    programs: Vec<Program>,
    unisolated: Vec<String>,
}

#[derive(Serialize)]
struct Program {
    name: String,
    executable: PathBuf,
    policy: Stamp,
    out_of_budget: bool,
    own_allocations: Vec<own::Allocation>,
    sites: BTreeMap<Kind, Share>,
    crates: BTreeMap<String, Crate>,
    libraries: Vec<Library>,
    unconfined: Vec<Unconfined>,
    moved: BTreeSet<Moved>,
    unsafe_operations: BTreeSet<Place>,
    checks: BTreeSet<Place>,
    /// For the annotated source.
    #[serde(skip)]
    safe_heap: BTreeSet<Place>,
    #[serde(skip)]
    own_crates: BTreeSet<String>,
}

#[derive(Default, Serialize)]
struct Share {
    /// Not in unsafe memory, so the held objects are among these.
    safe: usize,
    held: usize,
    total: usize,
    safe_outside_std: usize,
    total_outside_std: usize,
}

#[derive(Default, Serialize)]
struct Crate {
    unsafe_operations: usize,
    objects_moved: usize,
    objects_exposed: usize,
    checks: usize,
}

#[derive(Serialize)]
struct Unconfined {
    kind: &'static str,
    message: String,
}

pub fn run(build: &Build, format: &str, output: Option<&PathBuf>) -> Result<Outcome> {
    let mut programs = Vec::new();
    for built in &build.programs {
        let index = Index::of(build, &built.executable);
        let facts = Facts::read(&built.facts)?;
        programs.push(Program::new(built, &facts, &index, &build.own_crates));
    }
    let unisolated = build.unisolated.clone();
    let report = Report {
        format_version: FORMAT_VERSION,
        programs,
        unisolated,
    };
    let mut text = match format {
        "json" => serde_json::to_string_pretty(&report)? + "\n",
        "html" => html::render(&report),
        _ => table::render(&report),
    };
    if let Some(file) = output {
        fs::write(file, &text).with_context(|| format!("cannot write {}", file.display()))?;
        text.clear();
    }
    Ok(Outcome { text, passed: true })
}

impl Program {
    fn new(
        built: &build::Program,
        facts: &Facts,
        index: &Index,
        own_crates: &BTreeSet<String>,
    ) -> Program {
        let trusted = |name: &str| built.stamp.trusted.iter().any(|it| it == name);
        let mut program = Program {
            name: built.name.clone(),
            executable: built.executable.clone(),
            policy: built.stamp.clone(),
            out_of_budget: facts.out_of_budget,
            own_allocations: own::allocations(facts, own_crates),
            own_crates: own_crates.clone(),
            sites: [Kind::Heap, Kind::Stack, Kind::Static]
                .map(|it| (it, Share::default()))
                .into(),
            crates: BTreeMap::new(),
            libraries: index.libraries(&facts.foreign_calls, |call| {
                trusted(crate_at(facts.place(&call.at)))
            }),
            unconfined: Vec::new(),
            moved: BTreeSet::new(),
            unsafe_operations: BTreeSet::new(),
            checks: BTreeSet::new(),
            safe_heap: BTreeSet::new(),
        };
        program.count_objects(facts);
        program.count_code(facts);
        program.list_unconfined(facts);
        program
    }

    fn krate(&mut self, name: &str) -> &mut Crate {
        self.crates.entry(name.into()).or_default()
    }

    fn count_objects(&mut self, facts: &Facts) {
        for object in &facts.objects {
            let (is_safe, is_own) = (object.cause.is_none(), is_outside_std(&facts.owner(object)));
            let share = self.sites.entry(object.kind).or_default();
            share.total += 1;
            share.safe += usize::from(is_safe);
            share.held += usize::from(object.held);
            share.total_outside_std += usize::from(is_own);
            share.safe_outside_std += usize::from(is_own && is_safe);
            let Some(moved) = facts.moved(object, usize::MAX) else {
                if object.kind == Kind::Heap {
                    self.safe_heap.extend(facts.place(&object.made).cloned());
                }
                continue;
            };
            self.krate(&moved.krate).objects_moved += 1;
            let blamed = facts.place(&object.origin).or(facts.place(&object.used));
            let blamed = match moved.cause {
                Cause::Crowded | Cause::Merged => ANALYSIS,
                _ => crate_at(blamed),
            };
            self.krate(blamed).objects_exposed += 1;
            self.moved.insert(moved);
        }
    }

    fn count_code(&mut self, facts: &Facts) {
        let marks = facts
            .operations
            .iter()
            .map(|it| (&*it.krate, facts.place(&it.at)));
        let calls = facts.foreign_calls.iter().map(|call| facts.place(&call.at));
        // Inlining and generics repeat an operation that was written once.
        let distinct: BTreeSet<_> = marks.chain(calls.map(|at| (crate_at(at), at))).collect();
        for (author, at) in distinct {
            self.krate(author).unsafe_operations += 1;
            self.unsafe_operations.extend(at.cloned());
        }
        for at in facts.checks.iter().map(|check| facts.place(check)) {
            self.krate(crate_at(at)).checks += 1;
            self.checks.extend(at.cloned());
        }
    }

    fn list_unconfined(&mut self, facts: &Facts) {
        let mut add = |kind, message| self.unconfined.push(Unconfined { kind, message });
        if !self.policy.enforces() {
            add(
                "audit",
                "everything: audit mode logs a violation and lets it happen".into(),
            );
        }
        if self.policy.library {
            add("host", "the program that loads this library".into());
        }
        for name in &self.policy.trusted {
            add(
                "trusted_crate",
                format!("the unsafe code of `{name}`, which is trusted"),
            );
        }
        for at in facts
            .assembly
            .iter()
            .map(|it| facts.place(it))
            .collect::<BTreeSet<_>>()
        {
            let at = at.map_or("an unknown line".into(), Place::to_string);
            add(
                "assembly",
                format!("inline assembly that may write memory, at {at}"),
            );
        }
        for Library {
            name,
            confinement,
            binary_members,
            ..
        } in &self.libraries
        {
            let what = match confinement {
                Confinement::Gate => format!("gated calls into {name}"),
                _ if binary_members.is_empty() => continue,
                _ => format!("{} in {name}", fold(binary_members)),
            };
            match self.policy.library {
                true => add(
                    "host",
                    format!("{what}, since a library's gates confine nothing"),
                ),
                false => add(
                    "needs_keys",
                    format!("{what}, on a CPU without protection keys"),
                ),
            }
        }
    }

    fn own_counts(&self) -> [(Class, usize); 3] {
        let count = |class| {
            self.own_allocations
                .iter()
                .filter(|it| it.class == class)
                .count()
        };
        Class::ALL.map(|class| (class, count(class)))
    }

    /// The sentences that sum the report up.
    fn verdict(&self) -> Vec<String> {
        let [safe, held, moved] = self.own_counts().map(|(_, count)| count);
        let mut sentences = vec![match self.own_allocations.len() {
            0 => "No line of your own crates allocates on the heap.".into(),
            _ => format!(
                "Lines of your own crates that allocate on the heap: \
                 {safe} safe, {held} held, {moved} unsafe."
            ),
        }];
        sentences.push(match self.unconfined.len() {
            0 => "All unsafe and foreign code is confined.".into(),
            1 => "1 part of the program is not confined.".into(),
            count => format!("{count} parts of the program are not confined."),
        });
        sentences.extend(self.out_of_budget.then(|| OUT_OF_BUDGET.into()));
        sentences
    }

    fn own_unsafe_lines(&self) -> Vec<String> {
        let line = |it: &own::Allocation| Some(format!("{}: {}", it.at, it.reason.as_ref()?));
        self.own_allocations.iter().filter_map(line).collect()
    }

    /// Those that expose the most come first.
    fn crates_by_exposure(&self) -> Vec<(&String, &Crate)> {
        let mut crates: Vec<_> = self.crates.iter().collect();
        crates.sort_by_key(|(_, it)| Reverse((it.objects_exposed, it.objects_moved)));
        crates
    }

    /// The tables that the terminal and the page both show. Each starts with its heading.
    fn tables(&self) -> [Vec<Vec<String>>; 3] {
        let heading = |names: &[&str]| vec![names.iter().map(|&name| name.into()).collect()];
        let mut sites: Vec<Vec<String>> = heading(&[
            "Allocation sites",
            "Safe",
            "Safe outside std",
            "Of the safe, held",
        ]);
        // Rounded down, as it is for the floor in stockade.toml.
        let share = |safe: usize, total| match (safe * 100).checked_div(total) {
            Some(percent) => format!("{safe}/{total} {percent:3}%"),
            None => "-".into(),
        };
        for (kind, it) in &self.sites {
            let own = share(it.safe_outside_std, it.total_outside_std);
            sites.push(vec![
                format!("{}s", kind.noun()),
                share(it.safe, it.total),
                own,
                it.held.to_string(),
            ]);
        }
        let mut crates = heading(&[
            "Crate",
            "Unsafe operations",
            "Objects exposed",
            "Objects moved",
            "Checks",
        ]);
        for (name, it) in self.crates_by_exposure() {
            let counts = [
                it.unsafe_operations,
                it.objects_exposed,
                it.objects_moved,
                it.checks,
            ];
            crates.push(
                [name.clone()]
                    .into_iter()
                    .chain(counts.map(|n| n.to_string()))
                    .collect(),
            );
        }
        let mut libraries = heading(&["Foreign library", "Functions", "Confinement"]);
        for Library {
            name,
            confinement,
            functions,
            ..
        } in &self.libraries
        {
            let count = functions.len().to_string();
            libraries.push(vec![name.clone(), count, confinement.describe().into()]);
        }
        [sites, crates, libraries]
    }
}

const LEGEND: &str = "A crate exposes the objects that its code puts in unsafe memory, and \
    an object counts as moved\nin the crate that allocates it. The counts say where the boundary \
    fell, not whether a crate has bugs.";

/// The first few of `names`, for the middle of a sentence.
fn fold(names: &[String]) -> String {
    const SHOWN: usize = 3;
    match names.len() > SHOWN + 1 {
        true => format!(
            "{} and {} more",
            names[..SHOWN].join(", "),
            names.len() - SHOWN
        ),
        false => names.join(", "),
    }
}

/// Whether column `number` of a table holds only numbers.
fn is_numeric(rows: &[Vec<String>], number: usize) -> bool {
    rows[1..].iter().all(|row| {
        row[number]
            .chars()
            .all(|c| c.is_ascii_digit() || "%-/ ".contains(c))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_long_list_is_folded() {
        let names = ["a", "b", "c", "d", "e"].map(String::from);
        assert_eq!(super::fold(&names[..4]), "a, b, c, d");
        assert_eq!(super::fold(&names), "a, b, c and 2 more");
    }
}
