//! Safe code writes objects of every kind through pointers that are kept in unsafe memory.

use std::cell::Cell;
use std::hint::black_box;
use std::io::Read;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

static SHARED: AtomicU32 = AtomicU32::new(0);
thread_local!(static OWN: Cell<u32> = const { Cell::new(0) });

#[derive(Clone)]
#[repr(align(256))]
struct Wide(u8);

struct Holder<'a> {
    scratch: [u8; 8],
    local: &'a mut [u8; 100],
    shared: &'static AtomicU32,
    own: &'a Cell<u32>,
    growing: Vec<u64>,
    aligned: Vec<Wide>,
}

fn work(own: &Cell<u32>) {
    let mut local = [1; 100];
    let mut holder = Box::new(Holder {
        scratch: [0; 8],
        local: &mut local,
        shared: &SHARED,
        own,
        growing: vec![0; 1],
        aligned: Vec::new(),
    });
    buggy::put(&mut holder.scratch, black_box(1), 1);
    for turn in 1..=1000 {
        let holder = black_box(&mut holder);
        holder.shared.fetch_add(1, Relaxed);
        holder.own.set(turn);
        holder.growing.push(turn.into());
        holder.aligned.push(Wide(2));
    }
    let mut zeros = std::fs::File::open("/dev/zero").unwrap();
    zeros
        .read_exact(&mut black_box(&mut holder).local[1..])
        .unwrap();
    assert_eq!(holder.growing.iter().sum::<u64>(), 500_500);
    assert!(holder.aligned.as_ptr().is_aligned() && holder.aligned[999].0 == 2);
    drop(holder);
    assert_eq!((local.iter().sum::<u8>(), own.get()), (1, 1000));
}

fn main() {
    OWN.with(work);
    for _ in 0..40 {
        std::thread::spawn(|| OWN.with(work)).join().unwrap();
    }
    assert_eq!(SHARED.load(Relaxed), 41_000);
}
