//! Fills the unsafe heap with 10 GiB, or half of the machine's memory if that is less, and frees it.

use std::hint::black_box;

use harness::Bench;

const BLOCK: usize = 1 << 20;
const PAGE: usize = 4096;

fn touched_block() -> Vec<u8> {
    let mut block = Vec::<u8>::with_capacity(BLOCK);
    for offset in (0..BLOCK).step_by(PAGE) {
        // SAFETY: the offset is below the capacity.
        unsafe { block.as_mut_ptr().add(offset).write_volatile(1) };
    }
    block
}

fn main() {
    let bench = Bench::from_arguments();
    // SAFETY: it takes no pointer.
    let memory = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize * PAGE;
    let count = (memory / 2).min(10 << 30) / BLOCK;
    bench.time(|| {
        let blocks: Vec<_> = (0..count).map(|_| touched_block()).collect();
        black_box(blocks).len() as u64
    });
}
