//! Writes through pointers kept in a tagged integer, an `AtomicPtr`, a union and a channel.
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::{hint::black_box, ptr, sync::mpsc, thread};

static SHARED: AtomicPtr<u64> = AtomicPtr::new(ptr::null_mut());

union Slot {
    number: u64,
    pointer: *mut u64,
}

struct Parcel(*mut u64);
// SAFETY: A cell is written by the receiver alone, until it is joined.
unsafe impl Send for Parcel {}

fn main() {
    let mut boxed = Box::new(1u64);
    let tagged = black_box(&raw mut *boxed as usize | 0b101);
    // SAFETY: Without its tag this is the address of the live box.
    unsafe { *((tagged & !0b111) as *mut u64) += (tagged & 0b111) as u64 };
    assert_eq!(*boxed, 6);

    let mut local = 2u64;
    SHARED.store(&mut local, SeqCst);
    // SAFETY: `local` is not used again until the thread is joined.
    thread::spawn(|| unsafe { *SHARED.swap(ptr::null_mut(), SeqCst) *= 10 })
        .join()
        .unwrap();
    assert_eq!(local, 20);

    let mut pair = [3u64, 4];
    let slots = black_box([
        Slot { number: 30 },
        Slot {
            pointer: &mut pair[1],
        },
    ]);
    // SAFETY: Each slot is read as the field that it was given.
    unsafe { *slots[1].pointer += slots[0].number };
    assert_eq!(pair, [3, 34]);

    let mut cells = vec![1u64, 2, 3];
    let (sender, receiver) = mpsc::channel::<Parcel>();
    // SAFETY: The cells are distinct and outlive the worker.
    let worker = thread::spawn(move || receiver.iter().for_each(|cell| unsafe { *cell.0 <<= 4 }));
    cells
        .iter_mut()
        .for_each(|cell| sender.send(Parcel(cell)).unwrap());
    drop(sender);
    worker.join().unwrap();
    assert_eq!(cells, [16, 32, 48]);
    println!("ok");
}
