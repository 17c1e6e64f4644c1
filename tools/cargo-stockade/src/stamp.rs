//! The policy that an isolated program carries in its `.stockade` section, and `inspect`.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use serde::Serialize;
use serde_json::json;
use stockade_abi::stamp::{self, Key, OnViolation};
use stockade_abi::{Enumeration, section};

use crate::Outcome;
use crate::report::FORMAT_VERSION;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Stamp {
    pub toolchain: String,
    pub confinement: String,
    /// It is a `cdylib` or a `staticlib`, whose host is not confined.
    pub library: bool,
    pub violation: String,
    pub ffi: String,
    pub region_size: u64,
    /// 0 follows each thread's own stack.
    pub stack_size: u64,
    pub trusted: Vec<String>,
    pub accept: Vec<String>,
}

impl Stamp {
    /// `None` if the binary is not isolated.
    pub fn read(binary: &Path) -> Result<Option<Stamp>> {
        let name = binary.display();
        let bytes = fs::read(binary).with_context(|| format!("cannot read {name}"))?;
        let in_file = |bytes, section| {
            let file = object::File::parse(bytes)
                .with_context(|| format!("{name} is not an ELF binary"))?;
            anyhow::Ok(
                file.section_by_name(section)
                    .map(|it| it.data().ok().and_then(Stamp::parse)),
            )
        };
        let found = match ArchiveFile::parse(&*bytes) {
            Ok(archive) => (archive.members().map_while(Result::ok))
                .filter_map(|member| member.data(&*bytes).ok())
                .find_map(|member| in_file(member, section!(archived_stamp)).ok()?),
            Err(_) => in_file(&*bytes, section!(stamp))?,
        };
        let damaged = || format!("the stamp in {name} is damaged");
        found.map(|stamp| stamp.with_context(damaged)).transpose()
    }

    fn parse(bytes: &[u8]) -> Option<Stamp> {
        let lines = stamp::Stamp::from_section(bytes)?;
        // The words are shown as they stand, since a newer toolchain may have more of them.
        let word = |key| lines.value(key).map(String::from);
        let words = |key| lines.values(key).map(String::from).collect();
        Some(Stamp {
            toolchain: word(Key::Toolchain).unwrap_or_default(),
            confinement: word(Key::Confinement).unwrap_or(lines.confinement().name().into()),
            library: lines.is_library(),
            violation: word(Key::Violation)?,
            ffi: word(Key::Ffi).unwrap_or_default(),
            region_size: lines.region_size() as u64,
            stack_size: lines.stack_size().unwrap_or(0) as u64,
            trusted: words(Key::Trusted),
            accept: words(Key::Accept),
        })
    }

    pub fn enforces(&self) -> bool {
        self.violation == OnViolation::Abort.name()
    }

    pub fn rows(&self) -> [(&'static str, String); 9] {
        let list = |names: &[String]| match names {
            [] => "none".into(),
            _ => names.join(", "),
        };
        let stack = match self.stack_size {
            0 => "as large as each thread's own".into(),
            bytes => size(bytes),
        };
        let kind = match self.library {
            true => "library, whose host is not confined",
            false => "executable",
        };
        [
            ("kind", kind.into()),
            ("toolchain", self.toolchain.clone()),
            ("confinement", self.confinement.clone()),
            ("on a violation", self.violation.clone()),
            ("foreign code without keys", self.ffi.clone()),
            ("accepted libraries", list(&self.accept)),
            ("trusted crates", list(&self.trusted)),
            ("unsafe region", size(self.region_size)),
            ("unsafe stack", stack),
        ]
    }
}

fn size(bytes: u64) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
    let unit = (bytes.trailing_zeros() as usize / 10).min(units.len() - 1);
    format!("{} {}", bytes >> (10 * unit), units[unit])
}

pub fn inspect(binary: &Path, as_json: bool) -> Result<Outcome> {
    let stamp = Stamp::read(binary)?;
    let passed = stamp.as_ref().is_some_and(Stamp::enforces);
    let name = binary.display();
    let text = match &stamp {
        _ if as_json => format!(
            "{:#}\n",
            json!({"format_version": FORMAT_VERSION, "isolated": stamp.is_some(), "policy": stamp})
        ),
        None => format!("{name} is not isolated\n"),
        Some(stamp) => {
            let state = if passed {
                "isolated"
            } else {
                "in audit mode, which stops nothing"
            };
            let rows = stamp
                .rows()
                .map(|(key, value)| format!("  {key:27}{value}\n"));
            format!("{name} is {state}\n{}", rows.concat())
        }
    };
    Ok(Outcome { text, passed })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeated_keys_add_up_and_new_ones_are_skipped() {
        let text = b"region-size=4096\nviolation=audit\ntrusted=a\nlater=1\ntrusted=b\n\0";
        let stamp = Stamp::parse(text).unwrap();
        assert_eq!(stamp.trusted, ["a", "b"]);
        assert_eq!(size(stamp.region_size), "4 KiB");
        assert!(!stamp.enforces());
    }
}
