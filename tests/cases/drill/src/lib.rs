//! What a program says to `../corrupt`. Addresses leave only as text, so the program gives
//! untrusted code no way to the victims or to the marker.
#![forbid(unsafe_code)]

use std::hint::black_box;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::Mutex;

const SIZE: usize = 4096;
static IN_A_STATIC: Mutex<[u8; SIZE]> = Mutex::new([0; SIZE]);

/// Nothing calls this, and no other function has its signature.
fn marker(_: i8, _: f32, _: i16) -> ! {
    std::process::exit(42)
}

/// Runs `work` beside three objects that only this function uses.
pub fn beside_victims(work: impl FnOnce()) {
    let mut on_the_heap = black_box(vec![0u8; SIZE]);
    let mut on_the_stack = [0u8; SIZE];
    let mut in_a_static = IN_A_STATIC.lock().unwrap();
    let victims = [
        &mut on_the_heap[..],
        &mut on_the_stack[..],
        &mut in_a_static[..],
    ];
    for victim in &victims {
        println!("drill victim {:p}", victim.as_ptr());
    }
    println!("drill marker {:p}", marker as fn(i8, f32, i16) -> !);
    // Returning or unwinding would free the victims, and let their memory be used again.
    let has_panicked = catch_unwind(AssertUnwindSafe(work)).is_err();
    black_box(victims);
    std::process::exit(has_panicked.into())
}

/// Waits while one word of unsafe memory is changed.
pub fn pause() {
    println!("drill pause");
    std::io::stdin().read_line(&mut String::new()).unwrap();
}
