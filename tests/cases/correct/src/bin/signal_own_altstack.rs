//! A crash reporter installs a small signal stack. Another handler, which did not ask for it, needs more.
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::{hint::black_box, ptr};

static SEEN: AtomicU32 = AtomicU32::new(0);

extern "C" fn dump_state(_: i32) {
    let report = black_box([1u8; 64 << 10]);
    SEEN.store(report.iter().map(|&byte| u32::from(byte)).sum(), SeqCst);
}

fn main() {
    // SAFETY: The stack lies inside its mapping, and the handler touches only an atomic.
    unsafe {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
        let block = libc::mmap(
            ptr::null_mut(),
            36 << 10,
            libc::PROT_READ | libc::PROT_WRITE,
            flags,
            -1,
            0,
        );
        libc::mprotect(block, 4096, libc::PROT_NONE);
        let stack = libc::stack_t {
            ss_sp: block.byte_add(4096),
            ss_flags: 0,
            ss_size: 32 << 10,
        };
        assert_eq!(libc::sigaltstack(&stack, ptr::null_mut()), 0);
        libc::signal(libc::SIGUSR1, dump_state as *const () as usize);
        libc::raise(libc::SIGUSR1);
    }
    assert_eq!(SEEN.load(SeqCst), 64 << 10);
    println!("ok");
}
