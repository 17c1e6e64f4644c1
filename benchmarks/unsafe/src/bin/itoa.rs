//! Prints integers of every length.

use harness::{Bench, Random, checksum};

fn main() {
    let bench = Bench::from_arguments();
    let mut random = Random::default();
    let number = |index: usize| random.word() as i64 >> (index % 64);
    let numbers: Vec<i64> = (0..100_000).map(number).collect();
    bench.time(|| {
        let (mut list, mut buffer) = (String::new(), itoa::Buffer::new());
        for &number in &numbers {
            list.push_str(buffer.format(number));
            list.push(',');
        }
        checksum(list.as_bytes())
    });
}
