//! C forks and both processes return to Rust, each with its own copy of memory. A C `atexit`
//! handler prints the final line from a Rust allocation.
use std::ffi::{c_char, CString};
use std::hint::black_box;

extern "C" {
    fn fork_and_mark(in_child: *mut i32) -> libc::pid_t;
    fn print_at_exit(text: *const c_char);
}

fn main() {
    let (mut values, mut in_child, mut status) = (vec![1, 2, 3], -1, 0);
    // SAFETY: The process has one thread, and `in_child` is live.
    let pid = unsafe { fork_and_mark(&mut in_child) };
    assert!(pid >= 0);
    if in_child == 1 {
        // SAFETY: The vector is not empty.
        unsafe { black_box(values.as_mut_ptr()).write(10) };
        values.extend([4; 10]);
        std::process::exit(values.iter().sum());
    }
    // SAFETY: `status` is live.
    assert_eq!(unsafe { libc::waitpid(pid, &mut status, 0) }, pid);
    assert!(libc::WIFEXITED(status) && libc::WEXITSTATUS(status) == 55);
    assert_eq!((in_child, black_box(values)), (0, vec![1, 2, 3]));
    // SAFETY: The string is leaked, so it outlives the exit handler.
    unsafe { print_at_exit(CString::new("ok").unwrap().into_raw()) };
}
