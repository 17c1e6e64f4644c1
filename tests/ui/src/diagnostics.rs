//! Presents a violation to ui_test as an error on its line, for `//~ ERROR:` to match.

use std::path::Path;

use regex::Regex;
use ui_test::diagnostics::{Diagnostics, Level, Message};

pub fn extract(test: &Path, stderr: &[u8]) -> Diagnostics {
    let mut found = Diagnostics {
        rendered: stderr.to_vec(),
        ..Diagnostics::default()
    };
    let text = String::from_utf8_lossy(stderr);
    let Some((_, report)) = text.split_once("stockade: violation: ") else {
        return found;
    };
    let location = format!(r"{}:(\d+)", regex::escape(&test.to_string_lossy()));
    let line: Option<usize> = Regex::new(&location)
        .expect("the path is escaped")
        .captures(report)
        .and_then(|captures| captures[1].parse().ok());
    let message = Message {
        level: Level::Error,
        message: report.to_owned(),
        line,
        span: None,
        code: None,
    };
    match line {
        Some(line) => {
            found.messages.resize_with(line + 1, Vec::new);
            found.messages[line].push(message);
        }
        None => found.messages_from_unknown_file_or_line.push(message),
    }
    found
}
