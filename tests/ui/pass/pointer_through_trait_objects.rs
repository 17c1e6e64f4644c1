//! A pointer is hidden in `dyn Any`, and an unsafe and a safe method share one call site.

use std::any::Any;
use std::hint::black_box;

trait Sink {
    fn fill(&self, bytes: &mut [u8]);
}

struct Checked;
struct Unchecked;

impl Sink for Checked {
    fn fill(&self, bytes: &mut [u8]) {
        bytes[0] = 1;
    }
}

impl Sink for Unchecked {
    fn fill(&self, bytes: &mut [u8]) {
        buggy::put(bytes, 1, 2);
    }
}

fn main() {
    let mut bytes = [0; 2];
    for sink in black_box([&Checked as &dyn Sink, &Unchecked]) {
        sink.fill(&mut bytes);
    }
    assert_eq!(bytes, [1, 2]);

    let mut number = 3u32;
    let hidden: Box<dyn Any> = black_box(Box::new(&raw mut number));
    let pointer = *hidden.downcast::<*mut u32>().unwrap();
    // SAFETY: `number` is live and not borrowed.
    unsafe { *pointer += 1 };
    assert_eq!(number, 4);
}
