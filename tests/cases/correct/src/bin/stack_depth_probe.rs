//! An interpreter bounds its recursion by the distance between two locals, and has tagged values.
use std::{cell::Cell, hint::black_box};

thread_local!(static BASE: Cell<usize> = const { Cell::new(0) });

#[inline(never)]
fn evaluate(depth: u32, value: usize) -> Result<(), String> {
    let here = 0u8;
    let used = BASE.get().abs_diff(&raw const here as usize);
    if used > 1 << 20 {
        return Err(format!(
            "stack overflow: {used} bytes used at depth {depth}"
        ));
    }
    // SAFETY: Without its tag, `value` is the address of a leaked `u64`.
    unsafe { *((value & !1) as *mut u64) += 1 };
    if depth < 100 {
        black_box(evaluate(depth + 1, value))
    } else {
        Ok(())
    }
}

fn main() {
    let base = 0u8;
    BASE.set(&raw const base as usize);
    let values = black_box(vec![Box::into_raw(Box::new(0u64)) as usize | 1]);
    evaluate(0, values[0]).unwrap();
    println!("ok");
}
