//! A context switch in a naked function, which starts a plain `fn()` by returning into it.

use crate::keeps_local;
use std::arch::naked_asm;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static STACK_POINTERS: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
/// Safe memory, which the task must be able to write.
static LOG: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// Only the assembly writes it.
static SWITCHES: AtomicUsize = AtomicUsize::new(0);

#[unsafe(naked)]
unsafe extern "C" fn switch_stacks(save: *mut usize, load: usize) {
    naked_asm!(
        "inc qword ptr [rip + {switches}]",
        ".irp register, rbp, rbx, r12, r13, r14, r15; push \\register; .endr",
        "mov [rdi], rsp",
        "mov rsp, rsi",
        ".irp register, r15, r14, r13, r12, rbx, rbp; pop \\register; .endr",
        "ret",
        switches = sym SWITCHES,
    )
}

fn switch(from: usize) {
    // SAFETY: the other stack is live, and was left by this function or prepared like it.
    unsafe {
        switch_stacks(
            STACK_POINTERS[from].as_ptr(),
            STACK_POINTERS[1 - from].load(Relaxed),
        )
    }
}

fn task() {
    for round in 0.. {
        LOG.lock().unwrap().push(format!("task {round}"));
        assert!(keeps_local::<100>(round, || switch(1)));
    }
}

pub fn take_turns() {
    let stack = vec![0_usize; 1 << 15].leak();
    let (saved_registers, entry) = (6, stack.len() - 2);
    stack[entry] = task as fn() as usize;
    STACK_POINTERS[1].store(&raw mut stack[entry - saved_registers] as usize, Relaxed);
    for _ in 0..3 {
        assert!(keeps_local::<100>(9, || switch(0)));
    }
    assert_eq!(*LOG.lock().unwrap(), ["task 0", "task 1", "task 2"]);
    assert_eq!(SWITCHES.load(Relaxed), 6);
}
