//! `explain`: what became of the objects that one line makes.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::{env, fmt};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anyhow::{Result, bail};

use crate::build::Build;
use crate::facts::{Facts, Kind, Moved, Place, Role};
use crate::{Outcome, source};

/// A call of a large function may stand for hundreds of objects.
const MOST_SHOWN: usize = 5;
const WHY_HELD: &str = "a pointer to it is kept where a bug could change it. Unsafe and foreign code cannot write the object itself";

#[derive(Clone)]
pub struct Line {
    /// The whole path if the file exists, and otherwise the end of one.
    file: PathBuf,
    number: usize,
}

impl Line {
    /// Takes `FILE:LINE`, or `FILE:LINE:COLUMN` as compilers print it.
    pub fn parse(text: &str) -> Result<Line, &'static str> {
        fn split(text: &str) -> Option<(&str, usize)> {
            let (start, number) = text.rsplit_once(':')?;
            Some((start, number.parse().ok()?))
        }
        match split(text).map(|last| split(last.0).unwrap_or(last)) {
            Some((file, number @ 1..)) if !file.is_empty() => {
                let file = PathBuf::from(file);
                Ok(Line {
                    file: file.canonicalize().unwrap_or(file),
                    number,
                })
            }
            _ => Err("expected a file and a line, such as src/main.rs:12"),
        }
    }

    fn is_in_file_of(&self, place: &Place) -> bool {
        place.file.ends_with(&self.file)
            || place.file.file_name() == self.file.file_name()
                && place
                    .file
                    .canonicalize()
                    .is_ok_and(|file| file == self.file)
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", source::shown(&self.file), self.number)
    }
}

pub fn run(build: &Build, line: &Line) -> Result<Outcome> {
    let styled = io::stdout().is_terminal() && env::var_os("NO_COLOR").is_none();
    let renderer = if styled {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    let (mut text, mut others) = (String::new(), BTreeSet::new());
    for program in &build.programs {
        let facts = Facts::read(&program.facts)?;
        let groups = explain(&facts, line);
        if !groups.is_empty() && build.programs.len() > 1 {
            text += &format!("In {}:\n", source::shown(&program.executable));
        }
        text.extend(
            groups
                .into_iter()
                .map(|group| renderer.render(&[group]) + "\n\n"),
        );
        let made = facts
            .objects
            .iter()
            .flat_map(|object| facts.frames(&object.made));
        others.extend(made.filter(|at| line.is_in_file_of(at)).map(|at| at.line));
    }
    if text.is_empty() {
        match others
            .iter()
            .min_by_key(|other| other.abs_diff(line.number))
        {
            Some(nearest) => bail!(
                "no object is made at {line}; the nearest is on line {nearest}\n\
                 A value that is kept in registers or optimised away has no place in memory."
            ),
            None => bail!(
                "the program makes no object in {}",
                source::shown(&line.file)
            ),
        }
    }
    Ok(Outcome { text, passed: true })
}

fn explain(facts: &Facts, line: &Line) -> Vec<Group<'static>> {
    let mut moved = BTreeSet::new();
    let mut safe = BTreeMap::<Kind, (usize, &Place)>::new();
    let mut held = BTreeMap::<Kind, (usize, &Place, Option<&Place>)>::new();
    for object in &facts.objects {
        let mut frames = facts.frames(&object.made).enumerate();
        let Some((callers, at)) =
            frames.find(|(_, at)| at.line == line.number && line.is_in_file_of(at))
        else {
            continue;
        };
        match facts.moved(object, callers) {
            Some(object) => _ = moved.insert((callers, object)),
            None if object.held => {
                let written = facts.place(&object.used);
                held.entry(object.kind).or_insert((0, at, written)).0 += 1;
            }
            None => safe.entry(object.kind).or_insert((0, at)).0 += 1,
        }
    }

    let mut groups: Vec<_> = moved
        .iter()
        .take(MOST_SHOWN)
        .map(|(_, it)| chain(it))
        .collect();
    if moved.len() > MOST_SHOWN {
        let title = format!("{} more are in unsafe memory", moved.len() - MOST_SHOWN);
        let help = Level::HELP.message("`cargo stockade report --format json` lists them all");
        groups.push(Level::WARNING.primary_title(title).element(help));
    }
    let heading = |kind: Kind, count, class| {
        Group::with_title(Level::NOTE.primary_title(match count {
            1 => format!("a {} is in {class} memory", kind.noun()),
            _ => format!("{count} {}s are in {class} memory", kind.noun()),
        }))
    };
    for (kind, (count, at, written)) in held {
        let mut group = quote(heading(kind, count, "held"), &[(at, "allocated here")]);
        if let Some(at) = written {
            group = quote(group, &[(at, Role::Written.label())]);
        }
        groups.push(group.element(Level::NOTE.message(WHY_HELD)));
    }
    for (kind, (count, at)) in safe {
        groups.push(quote(
            heading(kind, count, "safe"),
            &[(at, "allocated here")],
        ));
    }
    groups
}

fn chain(object: &Moved) -> Group<'static> {
    let mut group = Group::with_title(Level::WARNING.primary_title(object.title()));
    let steps: Vec<_> = object
        .chain
        .iter()
        .map(|step| (&step.at, step.role.label()))
        .collect();
    for same_line in steps.chunk_by(|(a, _), (b, _)| (&a.file, a.line) == (&b.file, b.line)) {
        group = quote(group, same_line);
    }
    let notes = [Some(object.reason()), object.whereabouts()];
    group.elements(
        notes
            .into_iter()
            .flatten()
            .map(|it| Level::NOTE.message(it)),
    )
}

/// Adds one line of source with its labels, or only its position if it cannot be read.
fn quote(group: Group<'static>, labels: &[(&Place, &'static str)]) -> Group<'static> {
    let (Place { file, line, .. }, _) = labels[0];
    let path = source::shown(file);
    let text = source::read(file);
    let Some(text) = text
        .as_ref()
        .and_then(|text| text.lines().nth(line.checked_sub(1)?))
    else {
        let notes = labels.iter().map(|(_, label)| Level::NOTE.message(*label));
        return group
            .element(Origin::path(path).line(*line))
            .elements(notes);
    };
    let marks = labels.iter().map(|(at, label)| {
        AnnotationKind::Primary
            .span(source::word_at(text, at.column))
            .label(*label)
    });
    group.element(
        Snippet::source(text.to_owned())
            .line_start(*line)
            .path(path)
            .annotations(marks),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_allowed_and_a_line_is_needed() {
        assert_eq!(
            Line::parse("a:b/c.rs:12:5").unwrap().to_string(),
            "a:b/c.rs:12"
        );
        for bad in ["c.rs", "c.rs:", "c.rs:0", ":3", "c.rs:x"] {
            assert!(Line::parse(bad).is_err(), "{bad}");
        }
    }
}
