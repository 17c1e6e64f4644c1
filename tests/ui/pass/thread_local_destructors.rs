//! Destructors run from the last to the first, also one that is registered by another.

use std::sync::Mutex;

static ORDER: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Noted(u8);

impl Drop for Noted {
    fn drop(&mut self) {
        ORDER.lock().unwrap().push(self.0);
        if self.0 == 2 {
            LATE.with(|_| ());
        }
    }
}

thread_local! {
    static FIRST: Noted = const { Noted(1) };
    static SECOND: Noted = const { Noted(2) };
    static LATE: Noted = const { Noted(3) };
}

fn main() {
    for _ in 0..2 {
        let touch = || [&FIRST, &SECOND].map(|local| local.with(|_| ()));
        std::thread::spawn(touch).join().unwrap();
    }
    assert_eq!(*ORDER.lock().unwrap(), [2, 3, 1, 2, 3, 1]);
}
