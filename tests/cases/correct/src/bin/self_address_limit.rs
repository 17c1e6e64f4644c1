//! The program caps its own address space at 4 GiB, then starts a thread and maps a little.
fn main() {
    let limit = libc::rlimit {
        rlim_cur: 4 << 30,
        rlim_max: 4 << 30,
    };
    // SAFETY: `limit` is a valid `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    let worker =
        std::thread::Builder::new().spawn(|| std::hint::black_box(vec![1u8; 1 << 20]).len());
    assert_eq!(worker.unwrap().join().unwrap(), 1 << 20);
    println!("ok");
}
