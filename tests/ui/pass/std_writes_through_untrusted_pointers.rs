//! Formatting, a lock and the kernel all write objects that unsafe code has had its hands on.

use std::fmt::Write as _;
use std::io::Read;
use std::sync::Mutex;

fn launder<T: ?Sized>(value: &mut T) -> &mut T {
    let pointer = std::hint::black_box(&raw mut *value);
    // SAFETY: The pointer came from a reference with the same lifetime.
    unsafe { &mut *pointer }
}

fn main() {
    let mut text = String::new();
    for number in 0..100 {
        write!(launder(&mut text), "{number:03}").unwrap();
    }
    assert!(text.len() == 300 && text.ends_with("098099"));

    let mut lock = Mutex::new(vec![1]);
    let shared = &*launder(&mut lock);
    std::thread::scope(|scope| {
        scope.spawn(|| shared.lock().unwrap().push(2));
    });
    assert_eq!(lock.into_inner().unwrap(), [1, 2]);

    let mut bytes = [1u8; 32];
    let mut zeros = std::fs::File::open("/dev/zero").unwrap();
    zeros.read_exact(launder(&mut bytes)).unwrap();
    assert_eq!(bytes, [0; 32]);
}
