//! What a C compiler's command line asks for.

use std::ffi::{OsStr, OsString};
use std::path::Path;

const SOURCE_EXTENSIONS: [&str; 9] = ["c", "i", "cc", "cp", "cpp", "cxx", "c++", "C", "ii"];
const ASSEMBLY_EXTENSIONS: [&str; 4] = ["s", "S", "sx", "asm"];
/// Options whose value is the next argument, and could be mistaken for an input.
const TAKE_A_VALUE: [&str; 9] = [
    "-o", "-x", "-MF", "-MT", "-MQ", "-include", "-imacros", "-Xclang", "-target",
];
/// Parts of the paths in which the cc crate, CMake and Autoconf try things out.
const PROBE_NAMES: [&str; 5] = [
    "flag_check",
    "CMakeTmp",
    "CMakeScratch",
    "CompilerId",
    "conftest",
];

pub struct Invocation {
    pub arguments: Vec<OsString>,
}

fn has_extension(input: &Path, extensions: &[&str]) -> bool {
    let extension = input.extension().and_then(OsStr::to_str);
    extension.is_some_and(|extension| extensions.contains(&extension))
}

impl Invocation {
    fn words(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.arguments.iter().filter_map(|word| word.to_str())
    }

    fn inputs(&self) -> impl Iterator<Item = &Path> {
        let mut is_value = false;
        self.arguments.iter().filter_map(move |word| {
            let was_value = is_value;
            is_value = !was_value && TAKE_A_VALUE.iter().any(|option| word == option);
            let is_option = word.as_encoded_bytes().starts_with(b"-");
            (!was_value && !is_option).then_some(Path::new(word))
        })
    }

    /// The C or C++ file that is compiled to machine code, if any.
    pub fn source(&self) -> Option<&Path> {
        self.compiled_input(&SOURCE_EXTENSIONS)
    }

    pub fn assembly(&self) -> Option<&Path> {
        self.compiled_input(&ASSEMBLY_EXTENSIONS)
    }

    fn compiled_input(&self, extensions: &[&str]) -> Option<&Path> {
        let stops_early = |word| matches!(word, "-E" | "-M" | "-MM" | "-fsyntax-only");
        let input = self.inputs().find(|input| has_extension(input, extensions));
        input.filter(|_| !self.words().any(stops_early))
    }

    /// Whether a build system is asking what the compiler can do. Failure is then
    /// an answer, and the answer must be clang's.
    pub fn is_probe(&self, folder: &Path) -> bool {
        self.inputs().chain([folder]).any(|path| {
            let path = path.to_string_lossy();
            PROBE_NAMES.iter().any(|name| path.contains(name))
        })
    }

    pub fn wants_debug_info(&self) -> bool {
        let level = self.words().rev().find_map(|word| {
            let level = word.strip_prefix("-g")?;
            let kinds = ["gdb", "dwarf", "line-tables-only", "mlt", "full"];
            let sets_level = matches!(level, "" | "0" | "1" | "2" | "3")
                || kinds.iter().any(|kind| level.starts_with(kind));
            sets_level.then_some(level)
        });
        level.is_some_and(|level| !matches!(level, "0" | "gdb0"))
    }

    /// The arguments without those that were added only because we answer as clang.
    pub fn portable_arguments(&self) -> Vec<&OsString> {
        const CLANG_ONLY: [&str; 6] = [
            "--target=",
            "-Qunused-arguments",
            "-fcolor-diagnostics",
            "-fembed-bitcode",
            "-ferror-limit=",
            "-gline-tables-only",
        ];
        let mut kept = Vec::new();
        let mut words = self.arguments.iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy();
            if matches!(&*text, "-target" | "-Xclang" | "-mllvm") {
                words.next();
            } else if !CLANG_ONLY.iter().any(|option| text.starts_with(option)) {
                kept.push(word);
            }
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Invocation {
        let arguments = line.split(' ').map(OsString::from).collect();
        Invocation { arguments }
    }

    #[test]
    fn an_options_value_is_not_an_input() {
        let invocation = parse("-include prefix.c -o out.s -S real.cpp");
        assert_eq!(invocation.source(), Some(Path::new("real.cpp")));
        assert_eq!(invocation.assembly(), None);
    }

    #[test]
    fn preprocessing_compiles_nothing() {
        assert_eq!(parse("-E a.c").source(), None);
        assert_eq!(parse("-MD -c a.S").assembly(), Some(Path::new("a.S")));
    }

    #[test]
    fn the_last_debug_level_wins() {
        assert!(parse("-g0 -gdwarf-4 a.c").wants_debug_info());
        assert!(!parse("-g -g0 a.c").wants_debug_info());
        assert!(!parse("-gz -gno-column-info a.c").wants_debug_info());
    }

    #[test]
    fn probes_are_known_by_file_or_folder() {
        assert!(parse("-c out/flag_check.c").is_probe(Path::new("/app")));
        assert!(parse("-c src.c").is_probe(Path::new("/b/CMakeScratch/TryCompile-1")));
        assert!(!parse("-c src.c").is_probe(Path::new("/app")));
    }

    #[test]
    fn the_system_compiler_is_spared_clangs_options() {
        let invocation = parse("-O0 --target=x86_64-unknown-linux-gnu -Xclang -foo -c a.c");
        assert_eq!(invocation.portable_arguments(), ["-O0", "-c", "a.c"]);
    }
}
