//! Scenarios that print what they see, to be compared with the same program built by stock Rust.

mod libraries;
mod memory;
mod signals;

fn main() {
    let scenario = std::env::args().nth(1).unwrap();
    let (group, name) = scenario.split_once('/').unwrap();
    // SAFETY: each scenario has the process to itself, and follows the contracts of libc.
    unsafe {
        match group {
            "memory" => memory::run(name),
            "signals" => signals::run(name),
            _ => libraries::run(name),
        }
    }
}
