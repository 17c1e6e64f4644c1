//! The pointer is made before a suspension and written after it.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

async fn put(bytes: &mut [u8], index: usize) {
    let element = buggy::element(bytes, index);
    let mut states = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(|_| states.next().unwrap()).await;
    *element = 0x11; //~ ERROR: write
}

fn main() {
    let secret = victim::on_heap();
    let mut buffer = std::hint::black_box(vec![0u8; 64]);
    let offset = victim::distance(buffer.as_ptr(), secret.as_ptr());
    let mut future = pin!(put(&mut buffer, offset));
    let mut context = Context::from_waker(Waker::noop());
    while std::hint::black_box(future.as_mut())
        .poll(&mut context)
        .is_pending()
    {}
    victim::check(&secret)
}
