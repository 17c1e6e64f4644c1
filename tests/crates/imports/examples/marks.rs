//! One untrusted write, one foreign call and one safe write, for `--emit=llvm-ir`.

unsafe extern "C" {
    safe fn rand() -> i32;
}

#[inline(never)]
fn untrusted_write(number: &mut i32) {
    let pointer = &raw mut *number;
    // SAFETY: The pointer came from a reference.
    unsafe { *pointer += 1 };
}

#[inline(never)]
fn foreign_call() -> i32 {
    rand()
}

#[inline(never)]
fn safe_write(number: &mut i32) {
    *number += 1;
}

fn main() {
    let mut number = foreign_call() / 2;
    untrusted_write(&mut number);
    safe_write(&mut number);
    println!("{number}");
}
