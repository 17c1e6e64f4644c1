//! A pinned future keeps a pointer to its own `MaybeUninit` buffer across awaits and fills the
//! buffer through an out-parameter. It runs once on the stack and once on the heap.
use std::future::{poll_fn, Future};
use std::pin::{pin, Pin};
use std::task::{Context, Poll, Waker};
use std::{hint::black_box, mem, mem::MaybeUninit};

#[inline(never)]
unsafe fn square_into(out: *mut u32, value: u32) {
    out.write(value * value);
}

async fn squares(first: u32) -> [u32; 4] {
    let mut buffer = MaybeUninit::<[u32; 4]>::uninit();
    let mut cursor = buffer.as_mut_ptr().cast::<u32>();
    for value in first..first + 4 {
        let mut yielded = false;
        poll_fn(|_| {
            if mem::replace(&mut yielded, true) {
                Poll::Ready(())
            } else {
                Poll::Pending
            }
        })
        .await;
        // SAFETY: The future is pinned, and the cursor takes four steps over four elements.
        unsafe {
            square_into(cursor, value);
            cursor = cursor.add(1);
        }
    }
    // SAFETY: The loop wrote every element.
    unsafe { buffer.assume_init() }
}

fn finish(mut future: Pin<&mut dyn Future<Output = [u32; 4]>>) -> [u32; 4] {
    let mut context = Context::from_waker(Waker::noop());
    for _ in 0..4 {
        assert!(black_box(future.as_mut()).poll(&mut context).is_pending());
    }
    let Poll::Ready(result) = future.poll(&mut context) else {
        panic!("still pending")
    };
    result
}

fn main() {
    assert_eq!(finish(pin!(squares(1))), [1, 4, 9, 16]);
    assert_eq!(finish(Box::pin(squares(5)).as_mut()), [25, 36, 49, 64]);
    println!("ok");
}
