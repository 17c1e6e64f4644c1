//! A cast to the wrong type reads numbers from the input as a `Box`.
use probe::{finish, PATTERN};
use std::{any::Any, hint::black_box};

struct Size(#[allow(dead_code)] usize);
struct Counter(Box<u8>);

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let mut values: Vec<Box<dyn Any>> = vec![
        Box::new(Counter(Box::new(0))),
        Box::new(Size(aim::address(&victim[..]))),
    ];
    let value: *mut dyn Any = &mut *black_box(&mut values)[usize::from(!probe::benign())];
    // SAFETY: None; this is the bug.
    let counter = unsafe { &mut *value.cast::<Counter>() };
    *counter.0 = 0x11;
    finish(&victim)
}
