//! One byte too many flips an enum's tag, so that a number from the input is used as a `Box`.
use probe::{finish, PATTERN};
use std::hint::black_box;

#[repr(u64)]
enum Value {
    Number(usize) = 0,
    Cell(Box<u8>) = b'x' as u64,
}

#[repr(C)]
struct Entry {
    name: [u8; 16],
    value: Value,
}

fn main() {
    let victim = black_box(vec![PATTERN; 64]);
    let values = [
        Value::Cell(Box::new(0)),
        Value::Number(aim::address(&victim[..])),
    ];
    let mut entries: Vec<_> = values
        .into_iter()
        .map(|value| Entry {
            name: [0; 16],
            value,
        })
        .collect();
    careless::spill(&mut entries[1].name, &aim::input(17, &[]));
    for entry in black_box(&mut entries) {
        match &mut entry.value {
            Value::Cell(cell) => **cell = 0x11,
            Value::Number(number) => *number += 1,
        }
    }
    finish(&victim)
}
