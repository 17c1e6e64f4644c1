//! RUSTSEC-2020-0060, futures-task 0.3.5: `waker` accepts a task that borrows, and the `Waker`
//! may outlive what it borrows. The victim is given the freed block, and a late wake-up writes it.
#![forbid(unsafe_code)]

use futures_task::{waker, ArcWake};
use probe::{benign, finish_many, many_victims};
use std::hint::black_box;
use std::sync::{Arc, Mutex};

struct Task<'a> {
    ready: Mutex<&'a mut [u8; 200]>,
}

impl ArcWake for Task<'_> {
    fn wake_by_ref(task: &Arc<Self>) {
        task.ready.lock().unwrap().fill(1);
    }
}

fn main() {
    let mut ready = Some(Box::new([0u8; 200]));
    let late = waker(Arc::new(Task {
        ready: Mutex::new(ready.as_mut().unwrap()),
    }));
    if !benign() {
        *black_box(&mut ready) = None;
    }

    let victims = many_victims::<200>();
    black_box(late).wake();
    finish_many(&victims)
}
