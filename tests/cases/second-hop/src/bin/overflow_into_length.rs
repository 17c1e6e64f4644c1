//! A short overflow changes only the length of a slice; safe code's bounds check then passes.
use probe::{distance, finish, PATTERN};
use std::hint::black_box;

#[repr(C)]
struct Table {
    cells: Box<[u8]>,
    scratch: [u8; 48],
}

fn main() {
    let victim = black_box(vec![PATTERN; 200]);
    let table = || {
        Box::new(Table {
            cells: vec![0; 8].into(),
            scratch: [0; 48],
        })
    };
    let (mut buffer, mut table, gap) = aim::adjacent(|| Box::new([0u8; 64]), table);
    careless::stamp(&mut table.scratch);
    let index = distance(table.cells.as_ptr(), victim.as_ptr()) as usize;
    careless::spill(
        &mut *buffer,
        &aim::input(gap, &[aim::address(&*table.cells), usize::MAX]),
    );
    if let Some(cell) = black_box(&mut table).cells.get_mut(black_box(index)) {
        *cell = 0x11;
    }
    finish(&victim)
}
