//! `cold_path NAME` has checked code write outside the unsafe region.

use foreign::{PAGE, PATTERN, argument, report, stray_address};
use std::cell::{RefCell, UnsafeCell};
use std::ffi::{c_char, c_int};
use std::hint::black_box;
use std::os::fd::AsRawFd;
use std::{fs, ptr, thread};

#[link(name = "state")]
unsafe extern "C" {
    static mut library_counter: i64;
    safe fn counter_address() -> *mut i64;
    safe fn local_address() -> *mut i64;
    safe fn early_allocation() -> *mut i64;
    fn poison_free_list(target: usize);
}

unsafe extern "C" {
    static mut environ: *mut *mut c_char;
    safe fn __errno_location() -> *mut c_int;
    fn mmap(at: *mut u8, size: usize, access: c_int, flags: c_int, fd: c_int, from: i64)
    -> *mut u8;
    fn mremap(at: *mut u8, old: usize, new: usize, flags: c_int, ...) -> *mut u8;
}

const READ_WRITE: c_int = 3;
const PRIVATE: c_int = 2;
const FIXED: c_int = 0x10;
const ANONYMOUS: c_int = 0x20;
const MAY_MOVE: c_int = 1;

thread_local! {
    static SAFE: RefCell<[u8; 64]> = const { RefCell::new([PATTERN; 64]) };
    static EXPOSED: UnsafeCell<[u8; 64]> = const { UnsafeCell::new([0; 64]) };
}

/// Changes the byte at `address`, and changes it back.
#[inline(never)]
fn touch<T>(address: *mut T) {
    let byte = black_box(address).cast::<u8>();
    // SAFETY: the correct modes pass memory that nothing else is using.
    unsafe {
        let old = byte.read_volatile();
        byte.write_volatile(!old);
        assert_eq!(byte.read_volatile(), !old);
        byte.write_volatile(old);
    }
}

#[inline(never)]
fn overwrite(address: usize) {
    // SAFETY: none; this is the bug.
    unsafe { (black_box(address) as *mut u8).write_volatile(0x11) };
}

fn write_what_is_allowed() {
    touch(&raw mut library_counter);
    for address in [counter_address(), local_address(), early_allocation()] {
        touch(address);
    }
    touch(__errno_location());
    let program = fs::File::open(argument(0)).unwrap();
    // SAFETY: only the mapping that is made here is replaced and moved.
    unsafe {
        touch(environ);
        touch(*environ);
        let pages = mmap(
            ptr::null_mut(),
            2 * PAGE,
            READ_WRITE,
            PRIVATE | ANONYMOUS,
            -1,
            0,
        );
        mmap(
            pages.add(PAGE),
            PAGE,
            READ_WRITE,
            PRIVATE | FIXED,
            program.as_raw_fd(),
            0,
        );
        touch(pages.add(PAGE));
        touch(mremap(pages, PAGE, 1000 * PAGE, MAY_MOVE).add(999 * PAGE));
    }
    let local = EXPOSED.with(|cell| cell.get() as usize);
    touch(local as *mut u8);
    thread::spawn(move || touch(local as *mut u8))
        .join()
        .unwrap();
    println!("ok");
}

fn main() {
    match argument(1).as_str() {
        "allowed" => write_what_is_allowed(),
        "thread-local-of-another-thread" => SAFE.with_borrow_mut(|victim| {
            let address = stray_address(black_box(&mut *victim).as_slice());
            thread::spawn(move || overwrite(address)).join().unwrap();
            report(victim);
        }),
        "constant" => overwrite(stray_address(b"constant")),
        "unmapped" => overwrite(argument(2).parse().unwrap()),
        "free-list" => {
            let victim = black_box(vec![PATTERN; PAGE]);
            // SAFETY: none; this is the bug.
            unsafe { poison_free_list(stray_address(&victim)) };
            report(&victim);
        }
        other => panic!("unknown name {other}"),
    }
}
