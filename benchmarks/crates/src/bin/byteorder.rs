//! Writes and reads big-endian records, one by one and as a slice.

use std::io::{self, Cursor};

use byteorder::{BigEndian, ByteOrder, ReadBytesExt, WriteBytesExt};
use harness::{Bench, Random, checksum, mix};

fn records(values: &[u64]) -> io::Result<u64> {
    let mut encoded = Vec::new();
    for &value in values {
        encoded.write_u16::<BigEndian>(value as u16)?;
        encoded.write_i32::<BigEndian>(value as i32)?;
        encoded.write_f64::<BigEndian>((value >> 12) as f64)?;
    }
    let mut reader = Cursor::new(&encoded);
    values.iter().try_fold(0, |sum, _| {
        let short = u64::from(reader.read_u16::<BigEndian>()?);
        let signed = reader.read_i32::<BigEndian>()? as u64;
        let float = reader.read_f64::<BigEndian>()?.to_bits();
        Ok(mix(sum, short ^ signed ^ float))
    })
}

fn slices(values: &[u64]) -> u64 {
    let mut encoded = vec![0; size_of_val(values)];
    BigEndian::write_u64_into(values, &mut encoded);
    let mut halves = vec![0; values.len() * 2];
    Cursor::new(&encoded)
        .read_u32_into::<BigEndian>(&mut halves)
        .unwrap();
    mix(
        checksum(&encoded),
        halves.iter().map(|&half| u64::from(half)).sum(),
    )
}

fn main() {
    let bench = Bench::from_arguments();
    let mut random = Random::default();
    let values: Vec<u64> = (0..100_000).map(|_| random.word()).collect();
    bench.time(|| mix(records(&values).unwrap(), slices(&values)));
}
