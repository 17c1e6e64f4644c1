//! Source files, as users name them and see them.

use std::ops::Range;
use std::path::Path;
use std::{env, fs};

/// The shortest spelling that `explain` accepts and a reader recognises.
pub fn shown(path: &Path) -> String {
    let here = env::current_dir().unwrap_or_default();
    let text = path.strip_prefix(here).unwrap_or(path).to_string_lossy();
    // After each of these comes a folder whose name is a hash.
    let inside = ["/registry/src/", "/git/checkouts/", "/rustc/"]
        .iter()
        .find_map(|store| text.split_once(store)?.1.split_once('/'));
    inside.map_or(&*text, |(_, rest)| rest).into()
}

/// The text whose lines and columns rustc counts.
pub fn read(path: &Path) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// The bytes of the word or path at `column`. Line tables do not say where an expression ends.
pub fn word_at(line: &str, column: usize) -> Range<usize> {
    let Some((start, first)) = column
        .checked_sub(1)
        .and_then(|at| line.char_indices().nth(at))
    else {
        return line.len() - line.trim_start().len()..line.len();
    };
    let rest = &line[start + first.len_utf8()..];
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_:!".contains(c));
    start..line.len() - after.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters() {
        let line = "  let größe = Vec::new();";
        assert_eq!(&line[word_at(line, 15)], "Vec::new");
        assert_eq!(&line[word_at(line, 7)], "größe");
    }

    #[test]
    fn an_unknown_or_stale_column_means_the_whole_line() {
        assert_eq!(
            [word_at("  f();", 0), word_at("  f();", 99), word_at("", 1)],
            [2..6, 2..6, 0..0]
        );
    }

    #[test]
    fn a_dependency_is_named_from_its_own_folder() {
        let path = Path::new("/home/a/.cargo/registry/src/index-1949/memchr-2.8.0/src/lib.rs");
        assert_eq!(shown(path), "memchr-2.8.0/src/lib.rs");
    }
}
