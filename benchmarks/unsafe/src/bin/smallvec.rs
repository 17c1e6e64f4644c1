//! Splits lines into short lists of word lengths, a third of which outgrow their inline storage.

use harness::{Bench, mix, text};
use smallvec::SmallVec;

type Lengths = SmallVec<[u32; 12]>;

fn measure(line: &[u8]) -> Lengths {
    let mut lengths = Lengths::new();
    for word in line.split(|&byte| byte == b' ') {
        lengths.push(word.len() as u32);
    }
    lengths.insert(0, line.len() as u32);
    lengths
}

fn main() {
    let bench = Bench::from_arguments();
    let data = text(1 << 20);
    let lines: Vec<&[u8]> = data.split(|&byte| byte == b'\n').collect();
    bench.time(|| {
        let table: Vec<Lengths> = lines.iter().map(|line| measure(line)).collect();
        table.iter().fold(0, |sum, lengths| {
            let mut squares: Lengths = lengths.iter().map(|length| length * length).collect();
            squares.retain(|square| *square > 4);
            squares.extend_from_slice(&lengths[..1]);
            squares.swap_remove(0);
            mix(sum, squares.into_iter().map(u64::from).sum())
        })
    });
}
