//! `app WRITER [aimed]` has C write inside its buffer, or at a secret.

use std::hint::black_box;

fn write(writer: &str, buffer: *mut u8, offset: isize) {
    // SAFETY: none when aimed, which is the bug under test.
    unsafe {
        match writer {
            "plain" => native::put_plain(buffer, offset),
            "libc" => native::put_with_libc(buffer, offset),
            "kernel" => native::put_with_kernel(buffer, offset),
            "unoptimised" => native::put_unoptimised(buffer, offset),
            "warning" => native::put_despite_warning(buffer, offset),
            "c++" => native::put_in_handler(buffer, offset),
            "cmake" => native::put_with_cmake(buffer, offset),
            "smash" => println!("returned {}", native::smash_stack(80)),
            "fallback" => println!("{}", native::from_gcc()),
            _ => panic!("no writer is called {writer}"),
        }
    }
}

/// An address that was only printed has not been handed over.
fn address(pointer: *const u8) -> isize {
    isize::from_str_radix(&format!("{pointer:p}")[2..], 16).unwrap()
}

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let secret = black_box(Box::new(0u8));
    let mut buffer = vec![0u8; 16];
    let distance = address(&*secret) - address(buffer.as_ptr());
    let offset = if arguments.len() > 2 { distance } else { 0 };
    write(&arguments[1], buffer.as_mut_ptr(), offset);
    let intact = **black_box(&secret) == 0;
    println!("secret {}", if intact { "intact" } else { "corrupted" });
}
