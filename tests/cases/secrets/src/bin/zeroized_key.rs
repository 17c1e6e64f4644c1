//! A key is wiped on drop by the zeroize crate; another crate's linear overflow reaches it.
#![forbid(unsafe_code)]
use probe::{verdict, PATTERN};
use zeroize::Zeroizing;

fn main() {
    let (mut buffer, key, gap) = aim::adjacent(
        || Box::new([0u8; 64]),
        || Box::new(Zeroizing::new([PATTERN; 64])),
    );
    careless::copy(&mut *buffer, &aim::input(gap, &[0]));
    if std::env::args().count() > 5 {
        return drop(key);
    }
    // The key may lie anywhere, so its address is not given.
    verdict(
        std::ptr::null(),
        **std::hint::black_box(&key).as_ref() == [PATTERN; 64],
    )
}
