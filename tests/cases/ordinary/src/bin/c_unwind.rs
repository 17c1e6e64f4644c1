//! A callback panics through a C frame declared `extern "C-unwind"`, a thousand times. Destructors
//! run, and later calls still work.
use std::panic::{catch_unwind, resume_unwind, AssertUnwindSafe};
use std::{ffi::c_void, ptr, rc::Rc};

type Callback = extern "C-unwind" fn(*mut c_void, i64) -> i64;

extern "C-unwind" {
    fn call_plus_one(f: Callback, data: *mut c_void, value: i64) -> i64;
}

extern "C-unwind" fn halve(_: *mut c_void, value: i64) -> i64 {
    if value % 2 == 1 {
        resume_unwind(Box::new(format!("{value} is odd")));
    }
    value / 2
}

fn main() {
    let shared = Rc::new(());
    for value in 0..2000 {
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let _held = Rc::clone(&shared);
            // SAFETY: The callback ignores its data, and C is built to be unwound through.
            unsafe { call_plus_one(halve, ptr::null_mut(), value) }
        }));
        let expected = if value % 2 == 0 {
            Ok(value / 2 + 1)
        } else {
            Err(format!("{value} is odd"))
        };
        assert_eq!(
            outcome.map_err(|payload| *payload.downcast::<String>().unwrap()),
            expected
        );
        assert_eq!(Rc::strong_count(&shared), 1);
    }
    println!("ok");
}
