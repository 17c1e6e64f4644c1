//! std's backtraces name each frame, and each function that was inlined into it.
//@compile-flags: -Cdebuginfo=1

use std::backtrace::Backtrace;
use std::hint::black_box;

#[inline(always)]
fn inlined() -> (String, u32) {
    (Backtrace::force_capture().to_string(), line!())
}

#[inline(never)]
fn outer() -> (String, u32) {
    black_box(inlined())
}

fn main() {
    let (trace, line) = outer();
    let expected = [
        "inlined\n",
        &format!("backtrace_names.rs:{line}:"),
        "outer\n",
        "main\n",
    ];
    let places = expected.map(|part| trace.find(part).expect(&trace));
    assert!(places.is_sorted(), "{trace}");
}
