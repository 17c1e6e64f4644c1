//! Much memory, many mappings and many threads. Each scenario prints numbers for the test to judge.

use std::hint::black_box;
use std::sync::{Barrier, Mutex};
use std::{env, fs, thread};

const MIB: usize = 1 << 20;

fn resident_mebibytes() -> usize {
    let pages = fs::read_to_string("/proc/self/statm").unwrap();
    pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * 4096 / MIB
}

fn freed_heap() {
    let block = |_| {
        let mut bytes = vec![1; MIB];
        careless::stamp(&mut bytes);
        bytes
    };
    let all = Vec::from_iter((0..1024).map(block));
    println!("{}", resident_mebibytes());
    drop(black_box(all));
    println!("{}", resident_mebibytes());
}

/// Prints the page faults of many rounds, in each of which a large block grows in place.
fn regrown() {
    let faults = || {
        let status = fs::read_to_string("/proc/self/stat").unwrap();
        status.split(' ').nth(9).unwrap().parse::<usize>().unwrap()
    };
    let round = |_| {
        let mut bytes = Vec::new();
        for _ in 0..1024 {
            bytes.extend([1; 4096]);
        }
        careless::stamp(black_box(&mut bytes));
    };
    (0..10).for_each(round);
    let before = faults();
    (0..200).for_each(round);
    println!("{}", faults() - before);
}

fn threads() {
    const COUNT: usize = 10_000;
    let (barrier, started) = (Barrier::new(COUNT + 1), Mutex::new(0));
    thread::scope(|scope| {
        for _ in 0..COUNT {
            let work = || {
                careless::stamp(black_box(&mut [0; 256]));
                let mut bytes = black_box(vec![0; 100]);
                careless::stamp(&mut bytes);
                let _safe = black_box(String::from("safe"));
                *started.lock().unwrap() += 1;
                barrier.wait();
            };
            let spawned = thread::Builder::new()
                .stack_size(8 * MIB)
                .spawn_scoped(scope, work);
            // A panic would wait for the others.
            if spawned.is_err() {
                std::process::abort();
            }
        }
        while *started.lock().unwrap() < COUNT {
            thread::yield_now();
        }
        println!("{}", resident_mebibytes());
        barrier.wait();
    });
}

fn descend(mebibytes: usize) -> u8 {
    let mut frame = [1; MIB];
    careless::stamp(black_box(&mut frame));
    mebibytes.checked_sub(1).map_or(0, descend) ^ black_box(&frame)[9]
}

fn deep_thread() {
    let deep = thread::Builder::new().stack_size(256 * MIB).spawn(|| {
        descend(100);
        resident_mebibytes()
    });
    println!("{}", deep.unwrap().join().unwrap());
    println!("{}", resident_mebibytes());
}

/// Maps, unmaps, maps again at the same place, and grows.
fn mappings() {
    let map = |at, flags| {
        let (access, kind) = (
            libc::PROT_READ | libc::PROT_WRITE,
            libc::MAP_PRIVATE | libc::MAP_ANON,
        );
        // SAFETY: nothing is replaced.
        unsafe { libc::mmap(at, MIB, access, kind | flags, -1, 0) }
    };
    let first = map(std::ptr::null_mut(), 0);
    // SAFETY: each call is about a mapping that was made here.
    unsafe {
        first.write_bytes(1, MIB);
        assert_eq!(libc::munmap(first, MIB), 0);
        assert_eq!(libc::msync(first, MIB, 0), -1);
        assert_eq!(map(first, libc::MAP_FIXED_NOREPLACE), first);
        assert_eq!(*first.cast::<u8>(), 0);
        let second = map(std::ptr::null_mut(), 0);
        let grown = libc::mremap(first, MIB, 8 * MIB, libc::MREMAP_MAYMOVE);
        grown.write_bytes(2, 8 * MIB);
        assert_eq!(*second.cast::<u8>(), 0);
        println!("{} {}", first.addr(), second.addr());
    }
}

fn main() {
    match env::args().nth(1).unwrap().as_str() {
        "freed-heap" => freed_heap(),
        "deep-thread" => deep_thread(),
        "regrown" => regrown(),
        "threads" => threads(),
        _ => mappings(),
    }
}
