//! What every case says to the runner. An address leaves as text and a distance comes back as
//! text, so no value flows from the victim to the buggy code.
#![forbid(unsafe_code)]

use std::hint::black_box;

pub const PATTERN: u8 = 0xA5;

/// True when the case should use its API correctly.
pub fn benign() -> bool {
    std::env::args().nth(1).is_some_and(|arg| arg == "benign")
}

/// The byte distance from `buffer` to `victim`, or 0 in a benign run.
pub fn distance(buffer: *const u8, victim: *const u8) -> isize {
    if benign() {
        return 0;
    }
    println!("buffer={buffer:p} victim={victim:p}");
    let mut line = String::new();
    std::io::stdin().read_line(&mut line).unwrap();
    line.trim().parse().expect("a signed decimal byte distance")
}

/// Reports on the victim and exits without running destructors.
pub fn finish(victim: &[u8]) -> ! {
    verdict(
        victim.as_ptr(),
        black_box(victim).iter().all(|&byte| byte == PATTERN),
    )
}

pub fn verdict(victim: *const u8, intact: bool) -> ! {
    println!("victim at {victim:p}");
    println!("victim {}", if intact { "intact" } else { "corrupted" });
    std::process::exit(0)
}

/// Enough victims that a freed block of their size is handed out again, even by an allocator that
/// does not reuse the newest one first. The list is not on the heap, where it could take the block.
pub fn many_victims<const SIZE: usize>() -> [Box<[u8; SIZE]>; 2000] {
    black_box(std::array::from_fn(|_| Box::new([PATTERN; SIZE])))
}

pub fn finish_many<const SIZE: usize>(victims: &[Box<[u8; SIZE]>]) -> ! {
    let mut all = black_box(victims).iter();
    let changed = all.find(|victim| ***victim != [PATTERN; SIZE]);
    finish(&changed.unwrap_or(&victims[0])[..])
}

/// Declares that, in a debug build, an assertion with this text may meet the bug first.
pub fn may_panic(text: &str) {
    println!("may panic: {text}");
}
