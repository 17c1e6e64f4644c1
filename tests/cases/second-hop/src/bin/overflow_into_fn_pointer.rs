//! A linear overflow changes a neighbour's function pointer to a harmless marker.
use std::hint::black_box;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

static VICTIM: AtomicBool = AtomicBool::new(true);
fn nothing() {}
fn marker() {
    VICTIM.store(false, SeqCst)
}

#[repr(C)]
struct Session {
    on_close: fn(),
    scratch: [u8; 56],
}

fn main() {
    let session = || {
        Box::new(Session {
            on_close: nothing,
            scratch: [0; 56],
        })
    };
    let (mut buffer, mut session, gap) = aim::adjacent(|| Box::new([0u8; 64]), session);
    careless::stamp(&mut session.scratch);
    careless::spill(
        &mut *buffer,
        &aim::input(gap, &[aim::address(marker as *const u8)]),
    );
    (black_box(&session).on_close)();
    probe::verdict(VICTIM.as_ptr().cast(), VICTIM.load(SeqCst))
}
