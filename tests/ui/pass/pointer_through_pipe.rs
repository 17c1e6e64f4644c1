//! An address leaves the process as bytes and comes back.

use std::io::{Read, Write};

fn main() {
    let mut counter = Box::new(1u64);
    let (mut reader, mut writer) = std::io::pipe().unwrap();
    let sent = (&raw mut *counter).expose_provenance();
    writer.write_all(&sent.to_ne_bytes()).unwrap();
    let mut bytes = [0; 8];
    reader.read_exact(&mut bytes).unwrap();
    let received = std::ptr::with_exposed_provenance_mut::<u64>(usize::from_ne_bytes(bytes));
    // SAFETY: This is the address of the live box.
    unsafe { *received += 41 };
    assert_eq!(*counter, 42);
}
