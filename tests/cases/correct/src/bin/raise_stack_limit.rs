//! The program raises its own stack limit, as compilers do, and recurses through 20 MiB.
#[inline(never)]
fn descend(depth: u32) -> u32 {
    let frame = [depth; 256];
    if depth == 0 {
        0
    } else {
        descend(depth - 1) + std::hint::black_box(&frame)[9] % 2
    }
}

fn main() {
    let limit = libc::rlimit {
        rlim_cur: 64 << 20,
        rlim_max: libc::RLIM_INFINITY,
    };
    // SAFETY: `limit` is a valid `rlimit`.
    assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_STACK, &limit) }, 0);
    assert_eq!(descend(20_000), 10_000);
    println!("ok");
}
