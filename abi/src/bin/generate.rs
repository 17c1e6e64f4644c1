//! Writes the ABI into a folder: `abi/Abi.h` for C++, `abi/Symbols.h` for C, and `abi.json` for
//! Python.

use std::path::PathBuf;
use std::{env, fs, io};

use stockade_abi::arenas::{Arena, GAP, POINTER_ALIGNMENT};
use stockade_abi::blocks::{ENTRIES, LONGEST_UNTESTED, SLICE_BITS, TABLE_SIZE};
use stockade_abi::calls::{ABI_TAG_DISTANCE, C_TAG, SIGNATURE_TAG_DISTANCE};
use stockade_abi::checked_heaps::{self, HeapImport, RecordWord};
use stockade_abi::heap::DECLINED_ADDRESS;
use stockade_abi::layout::{DEFAULT_REGION_SIZE, GUARD};
use stockade_abi::marks::{ATTRIBUTES, MARKERS, Mark, VARIABLES};
use stockade_abi::sections::SECTIONS;
use stockade_abi::stamp::Confinement;
use stockade_abi::symbols::SYMBOLS;
use stockade_abi::{
    Access, Class, ENTITLED_ACCESS, Enumeration, Name, Precondition, SUSPECT_ACCESS,
};

const NUMBERS: [(&str, usize); 16] = [
    ("declined", DECLINED_ADDRESS),
    ("slice_bits", SLICE_BITS),
    ("block_entries", ENTRIES),
    ("block_table_size", TABLE_SIZE),
    ("longest_untested", LONGEST_UNTESTED),
    ("checked_heaps", checked_heaps::COUNT),
    ("first_held_heap", checked_heaps::FIRST_HELD),
    ("arena_gap", GAP),
    ("pointer_alignment", POINTER_ALIGNMENT),
    ("suspect_access", SUSPECT_ACCESS as usize),
    ("entitled_access", ENTITLED_ACCESS as usize),
    ("signature_tag_distance", SIGNATURE_TAG_DISTANCE),
    ("abi_tag_distance", ABI_TAG_DISTANCE),
    ("c_tag", C_TAG as usize),
    ("guard_size", GUARD),
    ("default_region_size", DEFAULT_REGION_SIZE),
];
const NAMES: [(&str, &[Name]); 5] = [
    ("symbol", SYMBOLS),
    ("section", SECTIONS),
    ("marker", MARKERS),
    ("attribute", ATTRIBUTES),
    ("variable", VARIABLES),
];

fn main() -> io::Result<()> {
    let folder = PathBuf::from(env::args_os().nth(1).expect("usage: generate FOLDER"));
    fs::create_dir_all(folder.join("abi"))?;
    fs::write(folder.join("abi/Abi.h"), header())?;
    fs::write(folder.join("abi/Symbols.h"), macros())?;
    fs::write(folder.join("abi.json"), json())
}

fn header() -> String {
    let numbers = NUMBERS.map(|(key, number)| {
        let name = camel_case(key);
        format!("inline constexpr std::uint64_t {name} = {number};\n")
    });
    let enumerations = [
        enumeration::<Class>("Class"),
        enumeration::<Arena>("Arena"),
        enumeration::<Access>("Access"),
        enumeration::<Precondition>("Precondition"),
        enumeration::<Confinement>("Confinement"),
        enumeration::<Mark>("Mark"),
        enumeration::<HeapImport>("HeapImport"),
        enumeration::<RecordWord>("RecordWord"),
    ];
    let names = NAMES.map(|(group, names)| {
        let constants = join(names, "", |Name { key, text }| {
            format!("inline constexpr char {}[] = {text:?};\n", camel_case(key))
        });
        format!("\nnamespace {group} {{\n{constants}}}\n")
    });
    format!(
        "// Generated from abi/src, which explains each name.\n\n#pragma once\n\n\
         #include <array>\n#include <cstdint>\n\nnamespace stockade::abi {{\n\n{}{}{}\n}}\n",
        numbers.concat(),
        enumerations.concat(),
        names.concat(),
    )
}

/// Only a literal can give a definition its symbol.
fn macros() -> String {
    let lines = join(SYMBOLS, "", |Name { key, text }| {
        format!("#define STOCKADE_{} {text:?}\n", key.to_uppercase())
    });
    let numbers = join(&NUMBERS, "", |(key, number)| {
        format!("#define STOCKADE_{} {number}\n", key.to_uppercase())
    });
    format!("// Generated from abi/src.\n\n#pragma once\n\n{lines}{numbers}")
}

fn enumeration<T: Enumeration>(name: &str) -> String {
    let members = join(T::ALL, ", ", |member| format!("{member:?}"));
    let names = join(T::ALL, ", ", |member| format!("{:?}", member.name()));
    format!(
        "\nenum class {name} : std::uint8_t {{ {members} }};\n\
         inline constexpr std::array {name}Names{{{names}}};\n\
         constexpr const char *nameOf({name} It) {{ return {name}Names[unsigned(It)]; }}\n"
    )
}

fn json() -> String {
    let numbers = join(&NUMBERS, ", ", |(key, number)| format!("{key:?}: {number}"));
    let names = join(&NAMES, ", ", |(group, names)| {
        let pairs = join(names, ", ", |Name { key, text }| {
            format!("{key:?}: {text:?}")
        });
        format!("{group:?}: {{{pairs}}}")
    });
    let imports = join(HeapImport::ALL, ", ", |it| format!("{:?}", it.name()));
    format!("{{{numbers}, {names}, \"heap_imports\": [{imports}]}}\n")
}

fn join<T>(items: &[T], separator: &str, show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<_>>().join(separator)
}

fn camel_case(key: &str) -> String {
    key.split('_')
        .map(|word| word[..1].to_uppercase() + &word[1..])
        .collect()
}
