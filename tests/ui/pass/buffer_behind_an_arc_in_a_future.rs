//! Unsafe code fills a buffer that it reaches through a coroutine's variable and then an `Arc`.

use std::hint::black_box;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

async fn fill(shared: Arc<Mutex<Vec<u8>>>) {
    let mut states = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(|_| states.next().unwrap()).await;
    buggy::put(&mut shared.lock().unwrap(), black_box(3), 7);
}

fn main() {
    let shared = Arc::new(Mutex::new(black_box(vec![0u8; 4])));
    let mut task = Box::pin(fill(Arc::clone(&shared)));
    let mut context = Context::from_waker(Waker::noop());
    while black_box(task.as_mut()).poll(&mut context).is_pending() {}
    assert_eq!(*shared.lock().unwrap(), [0, 0, 0, 7]);
}
