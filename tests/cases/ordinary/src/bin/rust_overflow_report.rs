//! A child started with `Command` overflows its main stack with unsafely written frames. It must
//! still print Rust's usual message and abort.
use std::os::unix::process::ExitStatusExt;
use std::{env, hint::black_box, process::Command};

fn recurse(depth: usize) -> usize {
    let mut frame = [0usize; 128];
    // SAFETY: The index is reduced to the length of the buffer.
    unsafe { black_box(frame.as_mut_ptr()).add(depth % 128).write(depth) };
    if black_box(false) {
        return 0;
    }
    recurse(depth + 1) + black_box(&frame)[0]
}

fn main() {
    if env::args().nth(1).as_deref() == Some("overflow") {
        println!("descending");
        println!("{}", recurse(0));
        return;
    }
    for (resource, bytes) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_STACK, 2 << 20)] {
        let limit = libc::rlimit {
            rlim_cur: bytes,
            rlim_max: bytes,
        };
        // SAFETY: `limit` is live.
        assert_eq!(unsafe { libc::setrlimit(resource, &limit) }, 0);
    }
    let child = Command::new(env::current_exe().unwrap())
        .arg("overflow")
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&child.stderr);
    assert_eq!(child.stdout, b"descending\n");
    assert!(report.contains("has overflowed its stack"), "{report}");
    assert_eq!(child.status.signal(), Some(libc::SIGABRT));
    println!("ok");
}
