//! Two `makecontext` coroutines each keep a local that libc fills, across switches.
use std::{hint::black_box, mem::zeroed};

// SAFETY: Zeros are a valid `ucontext_t`.
static mut CONTEXTS: [libc::ucontext_t; 3] = unsafe { zeroed() };

fn switch(from: usize, to: usize) {
    // SAFETY: Only this thread uses the contexts, and `to` has been made or saved.
    unsafe { libc::swapcontext(&raw mut CONTEXTS[from], &raw const CONTEXTS[to]) };
}

#[inline(never)]
fn step(id: usize, round: usize) {
    let mut line = [0u8; 64];
    // SAFETY: The size is that of `line`, and the arguments match the format.
    unsafe {
        libc::snprintf(
            line.as_mut_ptr().cast(),
            64,
            c"task %d round %d".as_ptr(),
            id as i32,
            round as i32,
        )
    };
    switch(id, 0);
    let expected = format!("task {id} round {round}");
    assert_eq!(
        String::from_utf8_lossy(&black_box(&line)[..expected.len()]),
        expected
    );
}

#[inline(never)]
fn log() {
    let mut line = [0u8; 256];
    // SAFETY: As in `step`.
    unsafe {
        libc::snprintf(
            line.as_mut_ptr().cast(),
            256,
            c"%250d".as_ptr(),
            black_box(1),
        )
    };
    black_box(&line);
}

extern "C" fn first() {
    (0..9).for_each(|round| {
        step(1, round);
        log()
    })
}
extern "C" fn second() {
    (0..9).for_each(|round| step(2, round))
}

fn main() {
    for (id, entry) in [(1, first as extern "C" fn()), (2, second)] {
        let stack = vec![0u8; 1 << 18].leak();
        // SAFETY: The stack is never freed, and `entry` is not run to its end.
        unsafe {
            let context = &raw mut CONTEXTS[id];
            libc::getcontext(context);
            (*context).uc_stack = libc::stack_t {
                ss_sp: stack.as_mut_ptr().cast(),
                ss_flags: 0,
                ss_size: stack.len(),
            };
            libc::makecontext(context, entry, 0);
        }
    }
    (0..16).for_each(|turn| switch(0, 1 + turn % 2));
    println!("ok");
}
