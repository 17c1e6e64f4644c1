//! The command line and the timer of a benchmark program. `./x.py bench` is its only caller.
//!
//! `PROGRAM WORKLOAD ITERATIONS` times that many iterations and prints one line of JSON. It does
//! so again for each line that it reads. `PROGRAM --stray-write` and `PROGRAM --overflow` commit a
//! memory bug, which shows whether this very executable is protected.

pub mod codec;
mod inputs;
mod stray;

use std::hint::black_box;
use std::time::Instant;
use std::{env, fs, io, process};

pub use inputs::{Random, json_document, text};

pub struct Bench {
    name: String,
    iterations: u64,
}

impl Bench {
    pub fn from_arguments() -> Bench {
        // SAFETY: None; this is the bug.
        Bench::with_stray_write(|target| unsafe { target.write_volatile(0) })
    }

    /// For a program that measures foreign code, which must then be what `write` has write up to
    /// 64 bytes at its argument.
    pub fn with_stray_write(write: impl FnOnce(*mut u8)) -> Bench {
        let arguments: Vec<String> = env::args().skip(1).collect();
        match &arguments[..] {
            [flag] if flag == "--stray-write" || flag == "--overflow" => {
                stray::run(write, flag == "--overflow")
            }
            [name, count] => Bench {
                name: name.clone(),
                iterations: count.parse().unwrap_or_else(|_| usage()),
            },
            _ => usage(),
        }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn unknown(&self) -> ! {
        eprintln!("no workload is named `{}`", self.name);
        process::exit(2)
    }

    /// Calls `iteration` once to warm up, and then times it. What it returns must depend on all of
    /// its work, and on nothing that differs between builds.
    pub fn time(&self, mut iteration: impl FnMut() -> u64) {
        self.time_any(&mut iteration);
    }

    fn time_any(&self, iteration: &mut dyn FnMut() -> u64) {
        let mut result = iteration();
        let mut requests = io::stdin().lines();
        loop {
            let started = Instant::now();
            begin_counting();
            for _ in 0..self.iterations {
                result = mix(result, iteration());
            }
            end_counting();
            let nanoseconds = started.elapsed().as_nanos() as u64;
            let (peak, last) = (kibibytes("VmHWM:"), kibibytes("VmRSS:"));
            print!(r#"{{"nanoseconds": {nanoseconds}, "result": {result}, "#);
            println!(r#""peak_kib": {peak}, "last_kib": {last}}}"#);
            if requests.next().is_none() {
                return;
            }
        }
    }
}

fn usage() -> ! {
    eprintln!("usage: PROGRAM WORKLOAD ITERATIONS, PROGRAM --stray-write, or PROGRAM --overflow");
    process::exit(2)
}

/// Callgrind counts between the calls of these two, whose bodies differ so that they stay two.
#[inline(never)]
fn begin_counting() {
    black_box(0_u8);
}

#[inline(never)]
fn end_counting() {
    black_box(1_u8);
}

/// `wait4` would not do: its figure includes the memory that the parent had when it forked.
fn kibibytes(figure: &str) -> u64 {
    let status = fs::read_to_string("/proc/self/status").expect("/proc is mounted");
    let line = status.lines().find_map(|line| line.strip_prefix(figure));
    let number = line.and_then(|line| line.split_whitespace().next()?.parse().ok());
    number.expect("the kernel reports the figure")
}

/// Folds `value` into a running checksum.
#[inline]
pub fn mix(sum: u64, value: u64) -> u64 {
    (sum.rotate_left(5) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// The length and a few bytes from all over: reading every byte would dilute what is measured.
pub fn checksum(bytes: &[u8]) -> u64 {
    let sample = black_box(bytes).iter().step_by(bytes.len() / 8 + 1);
    sample.fold(bytes.len() as u64, |sum, &byte| mix(sum, byte.into()))
}
