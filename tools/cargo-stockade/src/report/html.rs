//! The report as one page, with no script and nothing to fetch.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{LEGEND, MOST_LISTED, Program, Report, is_numeric, picture};
use crate::facts::{Moved, Place, Role};
use crate::source;

const HEAD: &str = include_str!("head.html");
/// The lines that are shown on each side of an annotated one.
const CONTEXT: usize = 3;

/// For each file and line, its labels with their CSS class.
type Notes<'a> = BTreeMap<&'a Path, BTreeMap<usize, BTreeSet<(&'static str, &'static str)>>>;

type ByCrate<'a> = BTreeMap<&'a str, (Vec<&'a Moved>, usize)>;

pub fn escape(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
}

pub fn render(report: &Report) -> String {
    let mut page = String::from(HEAD);
    if !report.unisolated.is_empty() {
        page += &list("Not isolated", report.unisolated.iter());
    }
    for (number, program) in report.programs.iter().enumerate() {
        let shown = shown_objects(program);
        page += &Section {
            number,
            program,
            notes: notes(program, &shown),
            shown,
        }
        .render();
    }
    page + "</body>\n</html>\n"
}

fn list<'a>(title: &str, items: impl Iterator<Item = &'a String>) -> String {
    let items: String = items
        .map(|item| format!("<li>{}</li>\n", escape(item)))
        .collect();
    let items = if items.is_empty() {
        "<li>nothing</li>"
    } else {
        &items
    };
    format!("<h3>{title}</h3>\n<ul>{items}</ul>\n")
}

fn table(rows: &[Vec<String>]) -> String {
    let numeric: Vec<bool> = (0..rows[0].len())
        .map(|column| is_numeric(rows, column))
        .collect();
    let mut html = String::from("<table>\n");
    for (number, row) in rows.iter().enumerate() {
        let tag = if number == 0 { "th" } else { "td" };
        html += "<tr>";
        for (cell, &numeric) in row.iter().zip(&numeric) {
            let class = if numeric { " class=\"number\"" } else { "" };
            html += &format!("<{tag}{class}>{}</{tag}>", escape(cell));
        }
        html += "</tr>\n";
    }
    html + "</table>\n"
}

/// For each crate, the objects that the page explains and how many it has. That is all of the
/// user's own. A large program has tens of thousands of others.
fn shown_objects(program: &Program) -> ByCrate<'_> {
    let mut crates = ByCrate::new();
    for moved in &program.moved {
        let (shown, count) = crates.entry(&moved.krate).or_default();
        *count += 1;
        if shown.len() < MOST_LISTED || program.own_crates.contains(&moved.krate) {
            shown.push(moved);
        }
    }
    crates
}

fn notes<'a>(program: &'a Program, shown: &ByCrate<'a>) -> Notes<'a> {
    let is_own = |at: &&Place| program.own_crates.contains(&at.krate);
    let steps = shown
        .values()
        .flat_map(|(objects, _)| objects.iter().copied())
        .flat_map(|moved| &moved.chain)
        .map(|step| {
            let note = match step.role {
                Role::Allocated => ("moved", "unsafe memory"),
                Role::Called => ("moved", "call that allocates unsafe memory"),
                Role::Passed => ("moved", "call that carries unsafe memory"),
                Role::Untrusted => ("unsafe", "unsafe operation"),
                Role::Written => ("check", "untrusted write"),
                Role::Foreign => ("unsafe", "foreign code"),
                Role::Exposed => ("unsafe", "address exposed"),
            };
            (&step.at, note)
        });
    let all = steps
        .chain(
            program
                .unsafe_operations
                .iter()
                .filter(is_own)
                .map(|at| (at, ("unsafe", "unsafe operation"))),
        )
        .chain(
            program
                .checks
                .iter()
                .filter(is_own)
                .map(|at| (at, ("check", "checked"))),
        )
        .chain(
            program
                .safe_heap
                .iter()
                .filter(is_own)
                .map(|at| (at, ("safe", "safe or held memory"))),
        );
    let mut notes = Notes::new();
    for (at, note) in all.filter(|(at, _)| !at.sysroot) {
        notes
            .entry(&at.file)
            .or_default()
            .entry(at.line)
            .or_default()
            .insert(note);
    }
    notes
}

struct Section<'a> {
    number: usize,
    program: &'a Program,
    notes: Notes<'a>,
    shown: ByCrate<'a>,
}

impl Section<'_> {
    fn render(&self) -> String {
        let program = self.program;
        let mut html = format!("<h2>{}</h2>\n", escape(&program.name));
        html += &picture::render(program);
        if let own @ [_, ..] = &program.own_unsafe_lines()[..] {
            html += &list("Your lines that allocate unsafe memory", own.iter());
        }
        html += &list(
            "Not confined",
            program.unconfined.iter().map(|it| &it.message),
        );
        html += &format!("<h3>Figures</h3>\n<p>{LEGEND}</p>\n");
        let tables = program.tables();
        html.extend(
            tables
                .iter()
                .filter(|rows| rows.len() > 1)
                .map(|rows| table(rows)),
        );
        let policy = program
            .policy
            .rows()
            .map(|(key, value)| format!("{key}: {value}"));
        html += &list("Policy", policy.iter());
        html += "<h3>Objects in unsafe memory</h3>\n";
        let mut crates: Vec<_> = self.shown.iter().collect();
        let is_own = |name: &str| program.own_crates.contains(name);
        crates.sort_by_key(|(name, (_, count))| Reverse((is_own(name), *count)));
        for (name, (objects, count)) in crates {
            let open = if is_own(name) { " open" } else { "" };
            html += &format!(
                "<details{open}><summary>{} ({count})</summary>\n",
                escape(name)
            );
            html.extend(objects.iter().map(|moved| self.object(moved)));
            if *count > objects.len() {
                html += "<p><code>--format json</code> lists the rest.</p>\n";
            }
            html += "</details>\n";
        }
        html += "<h3>Source</h3>\n";
        for (number, file) in self.notes.keys().enumerate() {
            html += &self.file(number, file, source::read(file).as_deref());
        }
        html
    }

    fn link(&self, at: &Place) -> String {
        let text = escape(&at.to_string());
        match self.notes.keys().position(|file| *file == at.file) {
            Some(file) => format!(
                "<a href=\"#p{}-f{file}-{}\">{text}</a>",
                self.number, at.line
            ),
            None => text,
        }
    }

    fn object(&self, moved: &Moved) -> String {
        let made = moved
            .chain
            .first()
            .filter(|step| step.role == Role::Allocated);
        let at = moved.name.clone().or(made.map(|step| step.at.to_string()));
        let summary = format!(
            "<code>{}</code> {}: {}",
            escape(at.as_deref().unwrap_or("unknown line")),
            moved.kind.noun(),
            escape(&moved.reason())
        );
        let steps: String = (moved.chain.iter())
            .map(|step| format!("<li>{} {}</li>", self.link(&step.at), step.role.label()))
            .collect();
        format!("<details><summary>{summary}</summary><ol>{steps}</ol></details>\n")
    }

    fn file(&self, number: usize, file: &Path, text: Option<&str>) -> String {
        let notes = &self.notes[file];
        let lines: Vec<&str> = text.unwrap_or_default().lines().collect();
        let around = |&line: &usize| line.saturating_sub(CONTEXT).max(1)..=line + CONTEXT;
        let exists = |line: &usize| *line <= lines.len();
        let mut shown: BTreeSet<usize> = notes.keys().flat_map(around).filter(exists).collect();
        shown.extend(notes.keys());

        let name = escape(&source::shown(file));
        let mut html = format!("<details open><summary><code>{name}</code></summary>\n");
        html += "<table class=\"source\">\n";
        for &line in &shown {
            let follows = line <= 1 || shown.contains(&(line - 1));
            let labels = notes.get(&line).into_iter().flatten();
            html += &format!(
                "<tr id=\"p{}-f{number}-{line}\"{}><th>{line}</th><td><code>{}</code>{}</td></tr>\n",
                self.number,
                if follows { "" } else { " class=\"gap\"" },
                escape(lines.get(line.wrapping_sub(1)).unwrap_or(&"(no source)")),
                labels
                    .map(|(class, label)| format!(" <span class=\"{class}\">{label}</span>"))
                    .collect::<String>()
            );
        }
        html + "</table></details>\n"
    }
}
