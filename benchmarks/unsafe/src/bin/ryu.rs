//! Prints floating-point numbers, both short decimals and ones that need every digit.

use harness::{Bench, Random, checksum};

fn main() {
    let bench = Bench::from_arguments();
    let mut random = Random::default();
    let number = |index: usize| match index % 2 {
        0 => random.below(1_000_000) as f64 / 100.0,
        _ => f64::from_bits(random.word() >> 2),
    };
    let numbers: Vec<f64> = (0..50_000).map(number).collect();
    bench.time(|| {
        let (mut table, mut buffer) = (String::new(), ryu::Buffer::new());
        for &number in &numbers {
            table.push_str(buffer.format(number));
            table.push(',');
            table.push_str(buffer.format(number as f32));
            table.push('\n');
        }
        checksum(table.as_bytes())
    });
}
