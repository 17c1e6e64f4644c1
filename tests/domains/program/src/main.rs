//! `scenarios BACKEND NAME [ARGUMENT...]` runs one scenario, which panics if it fails.

mod bugs;
mod c;
mod calls;
mod faults;
mod keys;
mod load;
mod named;
mod process;
mod system_calls;
mod vaults;

use std::env;
use stockade::{Backend, Fault, FaultKind};

type Scenarios = &'static [(&'static str, fn())];

fn argument(index: usize) -> String {
    env::args().nth(index).unwrap_or_default()
}

#[track_caller]
fn kind<T>(result: Result<T, Fault>) -> FaultKind {
    result.err().expect("a fault").kind()
}

fn main() {
    stockade::set_backend(match argument(1).as_str() {
        "keys" => Backend::Keys,
        "process" => Backend::Process,
        _ => Backend::Automatic,
    });
    let groups = [
        calls::ALL,
        faults::ALL,
        keys::ALL,
        load::ALL,
        named::ALL,
        process::ALL,
        system_calls::ALL,
        vaults::ALL,
    ];
    let name = argument(2);
    let scenario = groups.into_iter().flatten().find(|(it, _)| *it == name);
    scenario.expect("a known scenario").1();
    println!("ok");
}
