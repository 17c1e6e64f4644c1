//! How much of a program's heap one overflow can reach.
//!
//! The allocator notes a sample of a workload's blocks, as text. Then each of three buffers is
//! overflowed at each of those blocks, in a child process, which exits with 0 if the write landed.
use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::io::{Cursor, Write};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::Mutex;

const ONE_IN: usize = 7;
static SEEN: AtomicUsize = AtomicUsize::new(0);
static NOTES: Mutex<Cursor<[u8; 1 << 16]>> = Mutex::new(Cursor::new([0; 1 << 16]));

#[inline(never)]
fn note(block: *const u8, align: usize) {
    if SEEN.fetch_add(1, Relaxed).is_multiple_of(ONE_IN) {
        if let Ok(mut notes) = NOTES.try_lock() {
            let _ = writeln!(notes, "{block:p} {align}");
        }
    }
}

pub struct Noting;

// SAFETY: `System` does the work.
unsafe impl GlobalAlloc for Noting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let block = System.alloc(layout);
        note(block, layout.align());
        block
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        System.dealloc(block, layout)
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        System.realloc(block, layout, size)
    }
}

fn number(text: &str) -> isize {
    isize::from_str_radix(&text[2..], 16).unwrap()
}

fn lands<T: Default>(buffer: &mut [T], target: isize) -> bool {
    let distance = target - number(&format!("{:p}", buffer.as_ptr()));
    let mut status = 0;
    // SAFETY: none. The write is the bug.
    unsafe {
        if libc::fork() == 0 {
            libc::close(2);
            buffer
                .as_mut_ptr()
                .byte_offset(distance)
                .write_volatile(T::default());
            libc::_exit(0);
        }
        libc::wait(&mut status);
    }
    status == 0
}

fn measure<T: Default>(name: &str, buffer: &mut [T], blocks: &[(isize, bool)]) {
    let own = number(&format!("{:p}", buffer.as_ptr()));
    assert!(lands(buffer, own), "a write inside the buffer must land");
    let hit: Vec<_> = blocks
        .iter()
        .filter(|(address, _)| lands(buffer, *address))
        .collect();
    let (all, wide) = (
        hit.len(),
        hit.iter().filter(|(_, is_wide)| *is_wide).count(),
    );
    println!(
        "{name}: reaches {}% of {} blocks, {wide} of them word-aligned",
        100 * all / blocks.len(),
        blocks.len()
    );
}

/// Call this once the workload has run. With any argument, the program only lists the blocks.
pub fn report() {
    let notes = NOTES.lock().unwrap();
    let text = String::from_utf8_lossy(&notes.get_ref()[..notes.position() as usize]);
    if std::env::args().len() > 1 {
        return print!("{text}");
    }
    let blocks = text.lines().filter_map(|line| line.split_once(' '));
    let blocks: Vec<_> = blocks
        .map(|(address, align)| (number(address), !matches!(align, "1" | "2" | "4")))
        .collect();
    assert!(
        blocks.len() > 300,
        "the allocator was not shown every block"
    );
    measure("our bytes", &mut black_box(vec![0u8; 64]), &blocks);
    measure(
        "a dependency's bytes",
        &mut black_box(bytes::BytesMut::zeroed(64)),
        &blocks,
    );
    measure(
        "our records",
        &mut black_box(vec![None::<Box<u8>>; 8]),
        &blocks,
    );
}
