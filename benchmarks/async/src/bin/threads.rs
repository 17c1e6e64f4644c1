//! Starts and joins threads, eight at a time.

use std::thread;

use harness::{Bench, mix};

fn main() {
    Bench::from_arguments().time(|| {
        let start = |number: u64| thread::spawn(move || number.to_string().len() as u64 + number);
        let threads: Vec<_> = (0..8).map(start).collect();
        threads
            .into_iter()
            .map(|it| it.join().unwrap())
            .fold(0, mix)
    });
}
