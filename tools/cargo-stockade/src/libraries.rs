//! Finds the library behind each foreign function, and how that library is confined.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fs};

use object::elf::DT_NEEDED;
use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile64};
use object::{Endianness, Object, ObjectSection, ObjectSymbol, SectionKind};
use serde::Serialize;

use crate::build::Build;
use crate::facts::ForeignCall;

const SYSTEM_FOLDERS: [&str; 5] = [
    "/usr/local/lib",
    "/usr/lib/x86_64-linux-gnu",
    "/lib/x86_64-linux-gnu",
    "/usr/lib64",
    "/usr/lib",
];

#[derive(Clone, Copy, Serialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
pub enum Confinement {
    /// It was built from source, with a check on each write.
    Compiled,
    RangeChecks,
    Gate,
    /// Trusted crates call libc directly.
    Trusted,
}

impl Confinement {
    pub fn describe(self) -> &'static str {
        match self {
            Confinement::Compiled => "built from source, with checks",
            Confinement::RangeChecks => "range checks on its arguments",
            Confinement::Gate => "protection-key gate",
            Confinement::Trusted => "called by a trusted crate",
        }
    }
}

/// The part of a library that is confined in one way.
#[derive(Serialize)]
pub struct Library {
    pub name: String,
    pub confinement: Confinement,
    /// Those that Rust calls.
    pub functions: BTreeSet<String>,
    /// For a static library of which only a part was built with checks, the rest.
    pub binary_members: Vec<String>,
}

#[derive(Default)]
pub struct Index {
    /// For each function, its library and whether it was built with checks.
    functions: HashMap<String, (String, bool)>,
    binary_members: HashMap<String, Vec<String>>,
}

impl Index {
    pub fn of(build: &Build, executable: &Path) -> Index {
        let mut folders = build.linked_paths.clone();
        folders.extend(
            env::var_os("LD_LIBRARY_PATH")
                .iter()
                .flat_map(env::split_paths),
        );
        folders.extend(SYSTEM_FOLDERS.map(PathBuf::from));
        let read = |name: &str| {
            folders
                .iter()
                .find_map(|folder| fs::read(folder.join(name)).ok())
        };

        let mut index = Index::default();
        for name in needed(&fs::read(executable).unwrap_or_default()).unwrap_or_default() {
            if let Ok(file) = object::File::parse(&*read(&name).unwrap_or_default()) {
                index.add(&name, file.dynamic_symbols(), false);
            }
        }
        for name in build
            .linked_libraries
            .iter()
            .map(|linked| archive_name(linked))
        {
            index.add_archive(&name, &read(&name).unwrap_or_default());
        }
        index
    }

    fn add_archive(&mut self, library: &str, bytes: &[u8]) {
        let Ok(archive) = ArchiveFile::parse(bytes) else {
            return;
        };
        let mut binary = Vec::new();
        for member in archive.members().map_while(Result::ok) {
            let Ok(file) = member.data(bytes).and_then(object::File::parse) else {
                continue;
            };
            let compiled = file
                .section_by_name(stockade_abi::section!(confined_text))
                .is_some();
            let has_code = file
                .sections()
                .any(|it| it.kind() == SectionKind::Text && it.size() > 0);
            if has_code && !compiled {
                binary.push(String::from_utf8_lossy(member.name()).into_owned());
            }
            // Each compiled file has weak stand-ins, for the runtime and for its callees.
            self.add(
                library,
                file.symbols().filter(|it| !compiled || !it.is_weak()),
                compiled,
            );
        }
        self.binary_members.insert(library.into(), binary);
    }

    fn add<'a>(
        &mut self,
        library: &str,
        symbols: impl Iterator<Item = impl ObjectSymbol<'a>>,
        compiled: bool,
    ) {
        let defined = symbols.filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        for name in defined.filter_map(|symbol| symbol.name().ok()) {
            self.functions
                .entry(name.into())
                .or_insert_with(|| (library.into(), compiled));
        }
    }

    pub fn libraries(
        &self,
        calls: &[ForeignCall],
        is_trusted: impl Fn(&ForeignCall) -> bool,
    ) -> Vec<Library> {
        let mut groups = BTreeMap::<_, BTreeSet<String>>::new();
        for call in calls {
            let (name, compiled) = match call.symbol.as_ref().map(|it| self.functions.get(it)) {
                Some(Some((name, compiled))) => (name.as_str(), *compiled),
                Some(None) => ("(library not found)", false),
                None => ("(function pointers)", false),
            };
            let confinement = match (compiled, call.gated) {
                (true, _) => Confinement::Compiled,
                (_, true) => Confinement::Gate,
                _ if is_trusted(call) => Confinement::Trusted,
                _ => Confinement::RangeChecks,
            };
            groups
                .entry((name, confinement))
                .or_default()
                .extend(call.symbol.clone());
        }
        let library = |((name, confinement), functions): ((&str, _), _)| {
            let members = self.binary_members.get(name);
            let members = members.filter(|_| confinement == Confinement::Compiled);
            let binary_members = members.cloned().unwrap_or_default();
            Library {
                name: name.into(),
                confinement,
                functions,
                binary_members,
            }
        };
        groups.into_iter().map(library).collect()
    }
}

/// The file that rustc's `-l [KIND[:MODIFIERS]=]NAME[:RENAME]` means, if it is an archive.
fn archive_name(linked: &str) -> String {
    let (kind, name) = linked.split_once('=').unwrap_or(("", linked));
    let name = name.rsplit_once(':').map_or(name, |(_, renamed)| renamed);
    if kind.contains("+verbatim") {
        name.into()
    } else {
        format!("lib{name}.a")
    }
}

/// The shared libraries that an executable names.
fn needed(bytes: &[u8]) -> Option<Vec<String>> {
    let file = ElfFile64::<Endianness>::parse(bytes).ok()?;
    let (sections, endian) = (file.elf_section_table(), file.endian());
    let (entries, strings) = sections.dynamic(endian, bytes).ok()??;
    let strings = sections.strings(endian, bytes, strings).ok()?;
    let entries = entries
        .iter()
        .filter(|entry| entry.tag32(endian) == Some(DT_NEEDED));
    let names = entries.filter_map(|entry| entry.string(endian, strings).ok());
    Some(
        names
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_library_gives_its_file() {
        for linked in [
            "z",
            "static=z",
            "static:+whole-archive=old:z",
            "static:+verbatim=libz.a",
        ] {
            assert_eq!(archive_name(linked), "libz.a");
        }
    }
}
