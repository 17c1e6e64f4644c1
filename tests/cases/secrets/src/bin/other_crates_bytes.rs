//! One crate's overflow changes data that the program keeps, with no unsafe code, in a `BytesMut`.
#![forbid(unsafe_code)]
use bytes::BytesMut;
use probe::{verdict, PATTERN};
use std::hint::black_box;

fn main() {
    let mut pairs: Vec<_> = (0..500)
        .map(|_| black_box((Box::new([0u8; 64]), BytesMut::from(&[PATTERN; 64][..]))))
        .collect();
    pairs
        .iter_mut()
        .for_each(|(_, victim)| victim.extend_from_slice(black_box(&[])));
    let gap = |(buffer, victim): &(Box<[u8; 64]>, BytesMut)| {
        aim::address(&victim[..]).wrapping_sub(aim::address(&**buffer))
    };
    let nearest = pairs.iter_mut().min_by_key(|pair| gap(pair)).unwrap();
    let input = aim::input(gap(nearest).min(96), &[0]);
    careless::copy(&mut *nearest.0, &input);
    // The victim may lie anywhere, so its address is not given.
    verdict(std::ptr::null(), black_box(&nearest.1)[..] == [PATTERN; 64])
}
