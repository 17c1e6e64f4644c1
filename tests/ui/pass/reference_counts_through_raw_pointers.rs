//! std updates the counts, which lie before the address that unsafe code holds, and frees there.

use std::hint::black_box;
use std::rc::Rc;
use std::sync::Arc;

fn main() {
    let shared = Arc::new(String::from("shared"));
    let weak = Arc::downgrade(&shared);
    let raw = black_box(Arc::into_raw(shared));
    // SAFETY: One count is added, and both are then given up.
    unsafe {
        Arc::increment_strong_count(raw);
        assert_eq!(weak.strong_count(), 2);
        drop((Arc::from_raw(raw), Arc::from_raw(raw)));
    }
    assert!(weak.upgrade().is_none());

    let raw = black_box(Rc::into_raw(Rc::<str>::from("local")));
    // SAFETY: The pointer came from an `Rc`.
    assert_eq!(&*unsafe { Rc::from_raw(raw) }, "local");
}
