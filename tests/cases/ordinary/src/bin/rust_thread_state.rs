//! 500 short threads make unsafe writes to a `static mut` and to a `thread_local!`, whose
//! destructor makes one more.
use std::{cell::UnsafeCell, hint::black_box, sync::Mutex, thread};

static LOCK: Mutex<()> = Mutex::new(());
static mut SEEN: [u16; 500] = [0; 500];
static mut FLUSHED: Vec<usize> = Vec::new();

struct Pending(UnsafeCell<[usize; 4]>);

impl Drop for Pending {
    fn drop(&mut self) {
        let _guard = LOCK.lock().unwrap();
        let flushed = &raw mut FLUSHED;
        // SAFETY: The lock is held.
        unsafe { (*flushed).push(self.0.get_mut().iter().sum()) };
    }
}

thread_local!(static PENDING: Pending = const { Pending(UnsafeCell::new([1; 4])) });

fn work(id: usize) {
    // SAFETY: The index is reduced to the length of the buffer.
    PENDING.with(|p| unsafe { black_box(p.0.get()).cast::<usize>().add(id % 4).write(id) });
    // SAFETY: Each thread has an element of its own.
    unsafe { SEEN[id] += id as u16 };
}

fn main() {
    for batch in 0..50 {
        let threads: Vec<_> = (0..10)
            .map(|i| thread::spawn(move || work(batch * 10 + i)))
            .collect();
        threads
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
    }
    // SAFETY: Every other thread has been joined.
    let (seen, mut flushed) = unsafe { (SEEN, (&raw mut FLUSHED).replace(Vec::new())) };
    flushed.sort();
    assert!(seen.into_iter().eq(0..500));
    assert!(flushed.into_iter().eq(3..503));
    println!("ok");
}
