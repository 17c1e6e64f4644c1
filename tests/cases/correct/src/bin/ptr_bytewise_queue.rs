//! Values move through a queue of `MaybeUninit<u8>`, one byte at a time, which keeps provenance.
use std::mem::{ManuallyDrop, MaybeUninit};
use std::{slice, sync::mpsc};

type Byte = MaybeUninit<u8>;

fn send<T>(queue: &mpsc::Sender<Byte>, value: T) {
    let value = ManuallyDrop::new(value);
    // SAFETY: Any value can be read as possibly uninitialised bytes.
    for &byte in unsafe { slice::from_raw_parts((&raw const value).cast::<Byte>(), size_of::<T>()) }
    {
        queue.send(byte).unwrap();
    }
}

/// # Safety
/// The queue must start with the bytes of a `T`.
unsafe fn receive<T>(queue: &mpsc::Receiver<Byte>) -> T {
    let mut value = MaybeUninit::<T>::uninit();
    for index in 0..size_of::<T>() {
        value
            .as_mut_ptr()
            .cast::<Byte>()
            .add(index)
            .write(queue.recv().unwrap());
    }
    value.assume_init()
}

fn main() {
    let (sender, receiver) = mpsc::channel();
    send(&sender, String::from("hello"));
    // SAFETY: A `String` was just sent.
    let mut text: String = unsafe { receive(&receiver) };
    text.push_str(" world");
    assert_eq!(text, "hello world");
    println!("ok");
}
