//! A self-relative link: the distance between two exposed addresses is added back to the first.
use std::hint::black_box;

struct Link {
    offset: isize,
}

impl Link {
    fn point_at(&mut self, target: *mut u64) {
        self.offset = (target as isize).wrapping_sub(self as *mut Link as isize);
    }
    fn target(&self) -> *mut u64 {
        (self as *const Link as isize).wrapping_add(self.offset) as *mut u64
    }
}

fn main() {
    let (mut link, mut value) = (Box::new(Link { offset: 0 }), Box::new(1u64));
    link.point_at(&mut *value);
    // SAFETY: The link leads to `value`, whose address was exposed.
    unsafe { *black_box(&link).target() += 41 };
    assert_eq!(*value, 42);
    println!("ok");
}
