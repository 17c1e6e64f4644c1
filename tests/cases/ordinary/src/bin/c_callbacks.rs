//! Callbacks that are nested, stored for later and run on a C thread. The user data is a closure
//! that writes to Rust's heap and stack.
use std::ffi::c_void;

type Callback = unsafe extern "C" fn(*mut c_void, i64) -> i64;

extern "C" {
    fn call_plus_one(f: Callback, data: *mut c_void, value: i64) -> i64;
    fn store_callback(f: Callback, data: *mut c_void);
    fn call_stored(value: i64) -> i64;
    fn call_stored_on_thread(value: i64) -> i64;
}

fn erase<F: FnMut(i64) -> i64 + Send>(closure: &mut F) -> (Callback, *mut c_void) {
    unsafe extern "C" fn call<F: FnMut(i64) -> i64>(data: *mut c_void, value: i64) -> i64 {
        (*data.cast::<F>())(value)
    }
    (call::<F>, (closure as *mut F).cast())
}

fn nest(depth: i64, trail: &mut Vec<i64>) -> i64 {
    trail.push(depth);
    let mut inner = |next| if next < 0 { 0 } else { nest(next, trail) };
    let (f, data) = erase(&mut inner);
    // SAFETY: `data` is the closure that `f` expects, and it outlives the call.
    unsafe { call_plus_one(f, data, depth - 1) + depth }
}

fn main() {
    let mut trail = Vec::new();
    assert_eq!(nest(100, &mut trail), 101 + 5050);
    assert!(trail.into_iter().eq((0..=100).rev()));

    let (mut log, mut total) = (String::new(), 0);
    let mut record = |value| {
        log += &format!("<{value}>");
        total += value;
        total
    };
    let (f, data) = erase(&mut record);
    // SAFETY: `record` outlives every call of the stored callback.
    unsafe { store_callback(f, data) };
    assert_eq!(
        // SAFETY: The stored closure is live, and the calls do not overlap.
        unsafe { [call_stored(1), call_stored_on_thread(20), call_stored(3)] },
        [1, 21, 24]
    );
    assert_eq!((log.as_str(), total), ("<1><20><3>", 24));
    println!("ok");
}
