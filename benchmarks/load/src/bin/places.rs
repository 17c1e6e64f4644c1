//! Hot loops that write a table, named like `file histogram` after its place and the loop.

use std::cell::UnsafeCell;
use std::hint::black_box;
use std::os::fd::AsRawFd;
use std::{env, fs, process, ptr, slice, thread};

use harness::{Bench, Random};

const CELLS: usize = 1 << 14;
const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const ANONYMOUS: i32 = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;

static mut TABLE: [u32; CELLS] = [0; CELLS];
static mut COUNTER: u64 = 0;
thread_local!(static LOCAL: UnsafeCell<[u32; CELLS]> = const { UnsafeCell::new([0; CELLS]) });

#[inline(never)]
fn histogram(table: &mut [u32], keys: &[u16]) {
    keys.iter().for_each(|&key| table[usize::from(key)] += 1);
}

#[inline(never)]
fn sequence(table: &mut [u32], keys: &[u16]) {
    let first = u32::from(keys[0]);
    for (cell, at) in table.iter_mut().zip(0..) {
        *cell = at ^ first;
    }
}

/// Records of varying length, as a log has them.
#[inline(never)]
fn append(table: &mut [u32], keys: &[u16]) {
    let mut at = 0;
    for &key in keys {
        if at + 2 > table.len() {
            at = 0;
        }
        table[at] = key.into();
        at += 1 + usize::from(key & 1);
    }
}

#[inline(never)]
fn index(_: &mut [u32], keys: &[u16]) {
    for &key in keys {
        // SAFETY: one thread uses the table, and does not use the slice of it meanwhile.
        unsafe { TABLE[usize::from(key)] += 1 };
    }
}

#[inline(never)]
fn counter(_: &mut [u32], keys: &[u16]) {
    fn count() {
        // SAFETY: one thread uses the counter.
        unsafe { COUNTER += 1 };
    }
    keys.iter().for_each(|_| black_box(count as fn())());
    black_box(&raw const COUNTER);
}

fn map(size: usize, access: i32, flags: i32, file: i32) -> *mut u32 {
    // SAFETY: the kernel chooses the address.
    let start = unsafe { libc::mmap(ptr::null_mut(), size, access, flags, file, 0) };
    assert_ne!(start, libc::MAP_FAILED);
    start.cast()
}

fn map_file(size: usize) -> *mut u32 {
    let path = env::temp_dir().join(format!("places-{}", process::id()));
    let file = fs::File::create_new(&path).unwrap();
    fs::remove_file(path).unwrap();
    file.set_len(size as u64).unwrap();
    map(size, READ_WRITE, libc::MAP_SHARED, file.as_raw_fd())
}

/// 100,000 of them. Only half differ from their neighbours, since Linux limits the number of those.
fn add_mappings() {
    for number in 0..100_000 {
        let is_apart = number < 50_000 && number % 2 == 0;
        let access = if is_apart {
            libc::PROT_READ
        } else {
            READ_WRITE
        };
        map(4096, access, ANONYMOUS, -1);
    }
}

fn main() {
    let bench = Bench::from_arguments();
    let words: Vec<&str> = bench.name().split(' ').collect();
    let [place, work, ref company @ ..] = words[..] else {
        bench.unknown()
    };
    let start = match place {
        "heap" => vec![0; CELLS].leak().as_mut_ptr(),
        "static" => (&raw mut TABLE).cast(),
        "thread-local" => LOCAL.with(|table| table.get().cast()),
        "file" => map_file(size_of::<[u32; CELLS]>()),
        "mapping" => map(size_of::<[u32; CELLS]>(), READ_WRITE, ANONYMOUS, -1),
        _ => bench.unknown(),
    };
    let work: fn(&mut [u32], &[u16]) = match work {
        "histogram" => histogram,
        "sequence" => sequence,
        "append" => append,
        "index" => index,
        "counter" => counter,
        _ => bench.unknown(),
    };
    match company {
        [] => {}
        ["among", "mappings"] => add_mappings(),
        ["among", "threads"] => (0..1000).for_each(|_| drop(thread::spawn(thread::park))),
        _ => bench.unknown(),
    }
    let mut random = Random::default();
    let keys: Vec<u16> = (0..4096).map(|_| random.below(CELLS) as u16).collect();
    bench.time(|| {
        // SAFETY: each place has that many cells, lasts as long as this thread, and has no other user.
        let table = || unsafe { slice::from_raw_parts_mut(start, black_box(CELLS)) };
        work(table(), &keys);
        table()[usize::from(keys[0])].into()
    });
}
