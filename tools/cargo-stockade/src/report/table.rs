//! The report for a terminal.

use super::{LEGEND, MOST_LISTED, Report, is_numeric};
use crate::source;

pub fn render(report: &Report) -> String {
    let mut text = String::new();
    for program in &report.programs {
        text += &format!(
            "{} ({})\n\n",
            program.name,
            source::shown(&program.executable)
        );
        text.extend(program.verdict().iter().map(|it| format!("{it}\n")));
        text += "\n";
        if let own @ [_, ..] = &program.own_unsafe_lines()[..] {
            let (shown, rest) = own.split_at(own.len().min(MOST_LISTED));
            let lines: Vec<_> = shown.iter().cloned().chain(left_out(rest.len())).collect();
            text += &list("Your lines that allocate unsafe memory", &lines);
        }
        text.extend(
            program
                .tables()
                .iter()
                .filter(|rows| rows.len() > 1)
                .map(|rows| table(rows)),
        );
        let unconfined: Vec<_> = program
            .unconfined
            .iter()
            .map(|it| it.message.clone())
            .collect();
        text += &list("Not confined", &unconfined);
    }
    if !report.unisolated.is_empty() {
        text += &list("Not isolated", &report.unisolated);
    }
    text + LEGEND + "\n"
}

fn left_out(count: usize) -> Option<String> {
    (count > 0).then(|| format!("and {count} more, which `--format html` shows"))
}

fn list(title: &str, items: &[String]) -> String {
    let lines: String = items.iter().map(|item| format!("\n  - {item}")).collect();
    format!(
        "{title}:{}\n\n",
        if items.is_empty() { " nothing" } else { &lines }
    )
}

fn table(rows: &[Vec<String>]) -> String {
    let (rows, rest) = rows.split_at(rows.len().min(1 + 2 * MOST_LISTED));
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows[0].len() {
        let width = rows
            .iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0);
        let numeric = is_numeric(rows, column);
        for (line, row) in lines.iter_mut().zip(rows) {
            let cell = &row[column];
            *line += &if numeric {
                format!("  {cell:>width$}")
            } else {
                format!("  {cell:width$}")
            };
        }
    }
    lines.extend(left_out(rest.len()).map(|it| format!("  {it}")));
    lines
        .iter()
        .map(|line| format!("{}\n", line.trim_end()))
        .collect::<String>()
        + "\n"
}
