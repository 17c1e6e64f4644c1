//! `bugs HOW [WHERE]` has a binary library misuse the address of a safe object.

use foreign::{PAGE, PATTERN, argument, report, stray_address};
use std::ffi::{CString, c_char};
use std::hint::black_box;
use std::sync::Mutex;

#[link(name = "buggy")]
unsafe extern "C-unwind" {
    fn misuse(how: *const c_char, page: usize, callback: extern "C-unwind" fn()) -> i32;
    fn release(block: usize);
    safe fn jump_back();
    safe fn smash_saved_registers(value: usize);
}

const SIZE: usize = 2 * PAGE;
static STATIC: Mutex<[u8; SIZE]> = Mutex::new([PATTERN; SIZE]);

extern "C-unwind" fn unwind() {
    std::panic::resume_unwind(Box::new(()));
}

extern "C-unwind" fn jump() {
    jump_back();
}

extern "C-unwind" fn report_static() {
    report(&*STATIC.lock().unwrap());
}

fn aim(address: usize) {
    let how = CString::new(argument(1)).unwrap();
    let callback = match how.as_bytes() {
        b"cleanup" => unwind,
        b"after-longjmp" => jump,
        _ => report_static,
    };
    // SAFETY: none; this is the bug.
    let call = || unsafe { misuse(how.as_ptr(), address.next_multiple_of(PAGE), callback) };
    if std::panic::catch_unwind(call).is_ok_and(|read| read == 1) {
        println!("victim disclosed");
    }
}

fn aim_at_local() {
    let mut victim = [PATTERN; SIZE];
    black_box(&mut victim);
    aim(stray_address(&victim));
    report(&victim);
}

/// The victim waits in a register that the callee must keep.
#[inline(never)]
fn keep_in_register(victim: u8) {
    smash_saved_registers(0x1100);
    report(&[victim]);
    std::process::exit(0);
}

fn main() {
    let heap = black_box(vec![PATTERN; SIZE]);
    match (argument(1).as_str(), argument(2).as_str()) {
        ("free", _) => {
            // SAFETY: none; this is the bug.
            unsafe { release(stray_address(&heap)) };
            black_box(vec![0x11u8; SIZE]);
            report(&heap);
            std::process::exit(0);
        }
        ("saved-registers", _) => keep_in_register(black_box(PATTERN)),
        ("exit-handler", exit) => {
            let address = stray_address(&*STATIC.lock().unwrap());
            aim(address);
            if exit == "by-exit" {
                std::process::exit(0);
            }
        }
        (_, "static") => {
            let address = stray_address(&*STATIC.lock().unwrap());
            aim(address);
            report_static();
        }
        (_, "stack") => aim_at_local(),
        (_, "thread-stack") => {
            let builder = std::thread::Builder::new().name("worker".into());
            builder.spawn(aim_at_local).unwrap().join().unwrap();
        }
        _ => {
            aim(stray_address(&heap));
            report(&heap);
            std::process::exit(0);
        }
    }
}
